//! A symmetry operator, exactly as written: `x-1/2` and `x+1/2` are different ones.

use glam::{DMat3, DVec3, IVec3};
use std::fmt;

/// Translations are whole numbers of these parts of an edge, which supercells also fit.
const PARTS: i32 = 720;
/// Of an entry of the rotation, and of a translation in cells. They keep products from overflowing.
const LARGEST_ENTRY: i32 = 9;
const LARGEST_SHIFT: f64 = 100.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Operator {
    rows: [IVec3; 3],
    translation: IVec3,
}

impl Operator {
    pub const IDENTITY: Operator = Operator { rows: IVec3::AXES, translation: IVec3::ZERO };

    /// Reads forms such as `-x, 1/2+Y, z-0.25` and `x-y,x,z`.
    pub fn parse(text: &[u8]) -> Option<Operator> {
        let (mut operator, mut parts) = (Operator::IDENTITY, text.split(|&byte| byte == b','));
        for axis in 0..3 {
            (operator.rows[axis], operator.translation[axis]) = component(parts.next()?)?;
        }
        (parts.next().is_none() && operator.determinant().abs() == 1).then_some(operator)
    }

    pub(crate) fn rotation(&self) -> DMat3 {
        let [first, second, third] = self.rows.map(|row| row.as_dvec3());
        DMat3::from_cols(first, second, third).transpose()
    }

    pub(crate) fn apply(&self, position: DVec3) -> DVec3 {
        DVec3::from(self.rows.map(|row| row.as_dvec3().dot(position)))
            + self.translation.as_dvec3() / f64::from(PARTS)
    }

    /// The one that applies `first`, and then this.
    pub fn after(&self, first: &Operator) -> Operator {
        let [x, y, z] = first.rows;
        Operator {
            rows: self.rows.map(|row| row.x * x + row.y * y + row.z * z),
            translation: self.turn(first.translation) + self.translation,
        }
    }

    pub fn inverse(&self) -> Operator {
        let inverse = self.rotation().inverse();
        let rows = [0, 1, 2].map(|axis| inverse.row(axis).round().as_ivec3());
        let turned = Operator { rows, translation: IVec3::ZERO };
        Operator { rows, translation: -turned.turn(self.translation) }
    }

    /// With its translation inside the cell, as all that differ by lattice translations have it.
    pub fn reduced(&self) -> Operator {
        Operator { translation: self.translation.rem_euclid(IVec3::splat(PARTS)), ..*self }
    }

    pub(crate) fn shifted(&self, cells: IVec3) -> Operator {
        Operator { translation: self.translation + cells * PARTS, ..*self }
    }

    pub(crate) fn without_translation(&self) -> Operator {
        Operator { translation: IVec3::ZERO, ..*self }
    }

    fn turn(&self, vector: IVec3) -> IVec3 {
        IVec3::from(self.rows.map(|row| row.dot(vector)))
    }

    fn determinant(&self) -> i32 {
        self.rows[0].dot(self.rows[1].cross(self.rows[2]))
    }
}

/// One of the three sums.
fn component(text: &[u8]) -> Option<(IVec3, i32)> {
    let bare: Vec<_> = text.iter().filter(|byte| !byte.is_ascii_whitespace()).copied().collect();
    let (mut row, mut shift) = (IVec3::ZERO, 0.0);
    for term in bare.chunk_by(|_, next| !matches!(next, b'+' | b'-')) {
        let (sign, term) = match term {
            [b'-', rest @ ..] => (-1.0, rest),
            [b'+', rest @ ..] | rest => (1.0, rest),
        };
        let (last, start) = term.split_last()?;
        match b"xyz".iter().position(|axis| axis.eq_ignore_ascii_case(last)) {
            Some(axis) => {
                let digits = start.strip_suffix(b"*").unwrap_or(start);
                let factor = sign * if digits.is_empty() { 1.0 } else { number(digits)? };
                row[axis] =
                    row[axis].checked_add(factor as i32).filter(|_| factor.fract() == 0.0)?;
            }
            None => shift += sign * number(term)?,
        }
    }
    // 0.333 is a third.
    let in_24ths = shift * 24.0;
    let is_rounded = (in_24ths - in_24ths.round()).abs() < 0.02;
    let parts = f64::from(PARTS) * if is_rounded { in_24ths.round() / 24.0 } else { shift };
    let is_usable = (parts - parts.round()).abs() < 0.05
        && shift.abs() <= LARGEST_SHIFT
        && row.to_array().iter().all(|entry| (-LARGEST_ENTRY..=LARGEST_ENTRY).contains(entry));
    is_usable.then_some((row, parts.round() as i32))
}

fn number(text: &[u8]) -> Option<f64> {
    let text = str::from_utf8(text).ok()?;
    match text.split_once('/') {
        Some((above, below)) => Some(above.parse::<f64>().ok()? / below.parse::<f64>().ok()?),
        None => text.parse().ok(),
    }
}

/// One spelling for each operator: `-x+1/2,y,-z`.
impl fmt::Display for Operator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let sum = |axis: usize| {
            let mut text = String::new();
            for (factor, name) in self.rows[axis].to_array().into_iter().zip(["x", "y", "z"]) {
                text += &match factor {
                    0 => String::new(),
                    1 => format!("+{name}"),
                    -1 => format!("-{name}"),
                    _ => format!("{factor:+}{name}"),
                };
            }
            let parts = self.translation[axis];
            let below =
                (1..=PARTS).find(|below| parts % PARTS * below % PARTS == 0).unwrap_or(PARTS);
            text += &match (parts / (PARTS / below), below) {
                (0, _) => String::new(),
                (whole, 1) => format!("{whole:+}"),
                (above, _) => format!("{above:+}/{below}"),
            };
            text.trim_start_matches('+').to_owned()
        };
        f.write_str(&[0, 1, 2].map(sum).join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> Option<Operator> {
        Operator::parse(text.as_bytes())
    }

    #[test]
    fn every_spelling_gives_one_operator() {
        for text in ["x-y,-y+1/3,z-3/2", " -Y+X, 1/3 - Y, -1.5+Z", "+x-y,0.333-y,1*z-1-1/2"] {
            assert_eq!(parsed(text).unwrap().to_string(), "x-y,-y+1/3,z-3/2");
        }
    }

    #[test]
    fn what_is_no_operator_is_refused() {
        for text in [
            "",
            "x,y",
            "x,y,z,",
            "x,x,z",
            "x,y,w",
            "2x,y,z",
            "x,y,z+1/0",
            "x,y,z+",
            "x,y,z+nan",
            "9e9x,y,z",
        ] {
            assert_eq!(parsed(text), None, "{text}");
        }
    }

    #[test]
    fn an_inverse_undoes_it() {
        let screw = parsed("-y,x-y,z+4/3").unwrap();
        assert_eq!(screw.inverse().after(&screw), Operator::IDENTITY);
        assert_eq!(screw.after(&screw).reduced().to_string(), "-x+y,-x,z+2/3");
    }
}
