//! A number from a file, with what is known of its precision.

use cif::{Approximate, Kind, Number, Value};

/// What is not a number, such as the `nan` of a diverged refinement, is NaN and agrees with nothing.
#[derive(Debug, Clone, Copy, Default)]
pub struct Measured {
    pub value: f64,
    /// 0 if there is none.
    pub su: f64,
    /// Half a unit of its last digit.
    pub rounding: f64,
}

/// The largest last digit that a value of some kind is taken to be rounded to. One with fewer digits
/// and no uncertainty, such as 0.25 or 90, is fixed, or has lost its trailing zeros.
#[derive(Clone, Copy)]
pub struct Coarsest(pub f64);

impl Coarsest {
    pub const COORDINATE: Self = Self(0.001);
    pub const OCCUPANCY: Self = Self(0.001);
    pub const U: Self = Self(0.001);
    pub const B: Self = Self(0.1);
    pub const BETA: Self = Self(0.0001);
    pub const EDGE: Self = Self(0.001);
    pub const CELL_ANGLE: Self = Self(0.01);
    pub const BOND: Self = Self(0.01);
    pub const WHOLE: Self = Self(1.0);
}

impl Measured {
    pub fn exact(value: f64) -> Self {
        Measured { value, ..Measured::default() }
    }

    /// `None` for `?` and `.`.
    pub fn read(value: &Value, su_item: Option<&Value>, coarsest: Coarsest) -> Option<Self> {
        if value.is_placeholder() {
            return None;
        }
        let Some(number) =
            value.number().map(|number| number.approximate()).or_else(|| cut_short(value))
        else {
            return Some(Measured::exact(f64::NAN));
        };
        let beside = su_item.and_then(Value::number).map(|su| su.approximate());
        let (su, digit) = match beside.filter(|su| su.value > 0.0) {
            _ if number.su > 0.0 => (number.su, number.last_digit),
            Some(su) => (su.value, number.last_digit.min(su.last_digit)),
            None => (0.0, number.last_digit.min(coarsest.0)),
        };
        let is_finite = number.value.is_finite() && su.is_finite() && digit.is_finite();
        Some(if is_finite {
            Measured { value: number.value, su, rounding: digit / 2.0 }
        } else {
            Measured::exact(f64::NAN)
        })
    }

    pub fn scaled(self, factor: f64) -> Self {
        Measured {
            value: self.value * factor,
            su: self.su * factor,
            rounding: self.rounding * factor,
        }
    }

    /// Whether a stated value fits the one that follows from other values, whose rounding could
    /// move that by `effect`. It is never further off than `most`, so that a refinement that has
    /// diverged cannot excuse itself.
    pub fn agrees_with(self, computed: f64, effect: f64, most: f64) -> bool {
        // Nine in ten real tables lie within 0.65 such units at their worst row.
        const UNITS: f64 = 2.0;
        (self.value - computed).abs() <= most.min(UNITS * (self.su + self.rounding + effect))
    }
}

/// A column that is too narrow leaves `0.035(4`.
fn cut_short(value: &Value) -> Option<Approximate> {
    let closed = [&value.text(), &b")"[..]].concat();
    Some(Number::parse(&closed).filter(|_| value.kind() == Kind::Bare)?.approximate())
}

/// As a crystallographer writes it: `5.640(3)`.
impl std::fmt::Display for Measured {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        if self.value.is_nan() {
            return f.write_str("not a number");
        } else if self.rounding == 0.0 {
            return write!(f, "{}", self.value);
        }
        let decimals = (-(2.0 * self.rounding).log10() - 1e-9).ceil().clamp(0.0, 12.0);
        write!(f, "{:.*}", decimals as usize, self.value)?;
        match (self.su * 10f64.powf(decimals)).round() {
            0.0 => Ok(()),
            units => write!(f, "({units})"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(value: &str, su: &str) -> Option<String> {
        let [value, su] = [value, su].map(|text| Value::bare(text.as_bytes()));
        Measured::read(&value, Some(&su), Coarsest::COORDINATE).map(|read| read.to_string())
    }

    #[test]
    fn both_notations_give_one_precision_and_a_short_value_is_fixed() {
        assert_eq!(
            [shown("8.400(1)", "?"), shown("8.4", "0.001")].map(Option::unwrap),
            ["8.400(1)"; 2]
        );
        assert_eq!(shown("0.11645", "6e-05").unwrap(), "0.11645(6)");
        assert_eq!(shown("0.25", "0").unwrap(), "0.250");
        assert_eq!(
            [shown("nan", "0"), shown("1e999", "0")].map(Option::unwrap),
            ["not a number"; 2]
        );
        assert_eq!(shown("?", "0"), None);
    }
}
