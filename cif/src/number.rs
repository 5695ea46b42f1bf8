//! CIF numbers as exact decimals.

use bigdecimal::{BigDecimal, num_bigint::BigInt};
use std::cmp::Ordering;

/// The largest exponent, and the most digits, that arithmetic is done on. Comparing has no limit.
pub const MAX_EXPONENT: u32 = 1000;

/// Equality and order are those of the value, and ignore the uncertainty.
#[derive(Debug, Clone, Copy)]
pub struct Number<'a> {
    negative: bool,
    whole: &'a [u8],
    fraction: &'a [u8],
    exponent: i64,
    uncertainty: &'a [u8],
}

/// A number as floats.
#[derive(Debug, Clone, Copy)]
pub struct Approximate {
    pub value: f64,
    /// From its brackets, or else 0.
    pub su: f64,
    /// One unit of it.
    pub last_digit: f64,
}

impl<'a> Number<'a> {
    /// Reads forms such as `+.5`, `5.` and `1.25e+03(2)`. `nan`, `inf` and `1_555` are not numbers.
    #[inline]
    pub fn parse(text: &'a [u8]) -> Option<Self> {
        let (negative, rest) = sign(text);
        let (whole, rest) = digits(rest);
        let (fraction, mut rest) = rest.strip_prefix(b".").map_or((&[][..], rest), digits);
        if whole.is_empty() && fraction.is_empty() {
            return None;
        }
        let mut exponent = 0;
        if let [b'e' | b'E', tail @ ..] = rest {
            let (below_one, tail) = sign(tail);
            let (power, tail) = digits(tail);
            exponent = i64::from(str::from_utf8(power).ok()?.parse::<u32>().ok()?);
            exponent *= if below_one { -1 } else { 1 };
            rest = tail;
        }
        let uncertainty = match rest {
            [] => rest,
            [b'(', inner @ .., b')'] if !inner.is_empty() && digits(inner).1.is_empty() => inner,
            _ => return None,
        };
        Some(Number { negative, whole, fraction, exponent, uncertainty })
    }

    /// Like [`Number::parse`], for a number that may carry no uncertainty.
    pub fn parse_plain(text: &'a str) -> Option<Self> {
        Self::parse(text.as_bytes()).filter(|number| number.uncertainty.is_empty())
    }

    /// `None` past [`MAX_EXPONENT`].
    pub fn exact(&self) -> Option<BigDecimal> {
        let magnitude = self.scaled(&[self.whole, self.fraction].concat())?;
        Some(if self.negative { -magnitude } else { magnitude })
    }

    /// The standard uncertainty given in brackets.
    pub fn uncertainty(&self) -> Option<BigDecimal> {
        self.scaled(self.uncertainty)
    }

    pub fn approximate(&self) -> Approximate {
        const POWERS: [f64; 10] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9];
        let add = |sum: f64, digit: &u8| sum * 10.0 + f64::from(digit - b'0');
        // Later digits are lost on a float.
        let fraction = &self.fraction[..self.fraction.len().min(100)];
        let decimals = fraction.len() as i64 - self.exponent;
        let known = usize::try_from(decimals).ok().and_then(|index| POWERS.get(index));
        let divisor = known.copied().unwrap_or_else(|| 10f64.powf(decimals as f64));
        let size = fraction.iter().fold(self.whole.iter().fold(0.0, add), add) / divisor;
        Approximate {
            value: if self.negative { -size } else { size },
            su: self.uncertainty.iter().fold(0.0, add) / divisor,
            last_digit: 1.0 / divisor,
        }
    }

    pub fn has_uncertainty(&self) -> bool {
        !self.uncertainty.is_empty()
    }

    /// Whether it has no decimals, exponent or uncertainty.
    pub fn is_plain_integer(&self) -> bool {
        self.fraction.is_empty() && self.exponent == 0 && !self.has_uncertainty()
    }

    /// So many units of its last digit.
    pub fn units(&self, count: u32) -> Option<BigDecimal> {
        self.scaled(count.to_string().as_bytes())
    }

    /// Whether arithmetic can be done on it.
    pub fn is_within_limits(&self) -> bool {
        let digits = self.uncertainty.len().max(self.whole.len() + self.fraction.len());
        self.exponent.unsigned_abs().max(digits as u64) <= u64::from(MAX_EXPONENT)
    }

    /// Reads `digits` in units of this number's last digit.
    fn scaled(&self, digits: &[u8]) -> Option<BigDecimal> {
        if !self.is_within_limits() {
            return None;
        }
        let scale = self.fraction.len() as i64 - self.exponent;
        Some(BigDecimal::new(BigInt::parse_bytes(digits, 10)?, scale))
    }

    /// The sign, the power of ten of the first significant digit, and the digits from there on.
    #[inline]
    fn normalised(&self) -> (i8, i64, impl Iterator<Item = u8> + use<'a>) {
        let all = self.whole.iter().chain(self.fraction).copied();
        match all.clone().position(|digit| digit != b'0') {
            None => (0, 0, all.skip(usize::MAX)),
            Some(zeros) => {
                let power = self.exponent + self.whole.len() as i64 - zeros as i64;
                (if self.negative { -1 } else { 1 }, power, all.skip(zeros))
            }
        }
    }

    /// The same for equal numbers, however they are written.
    #[inline]
    pub(crate) fn hash(&self) -> u64 {
        let mut mantissa = 0u64;
        let mut zeros = 0u32;
        for part in [self.whole, self.fraction] {
            for &digit in part {
                if digit == b'0' {
                    zeros = zeros.wrapping_add(1);
                } else {
                    let shift = if zeros == 0 { 10 } else { 10u64.wrapping_pow(zeros + 1) };
                    mantissa = mantissa.wrapping_mul(shift).wrapping_add(u64::from(digit - b'0'));
                    zeros = 0;
                }
            }
        }
        if mantissa == 0 {
            return 0;
        }
        let power = self.exponent - self.fraction.len() as i64 + i64::from(zeros);
        mantissa ^ (power as u64) << 48 ^ u64::from(self.negative) << 47
    }
}

impl Ord for Number<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        let (sign, power, mut digits) = self.normalised();
        let (other_sign, other_power, mut other_digits) = other.normalised();
        if sign != other_sign {
            return sign.cmp(&other_sign);
        }
        let mut magnitude = power.cmp(&other_power);
        while magnitude.is_eq() {
            match (digits.next(), other_digits.next()) {
                (None, None) => break,
                (ours, theirs) => magnitude = ours.unwrap_or(b'0').cmp(&theirs.unwrap_or(b'0')),
            }
        }
        if sign < 0 { magnitude.reverse() } else { magnitude }
    }
}

impl PartialOrd for Number<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number<'_> {}

#[inline]
fn sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'+' | b'-'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

#[inline]
fn digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().position(|byte| !byte.is_ascii_digit()).unwrap_or(text.len()))
}
