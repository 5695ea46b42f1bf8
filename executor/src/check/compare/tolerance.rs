//! Whether two values count as equal.

use super::rank;
use crate::check::numbers::{approximate, decimal, uncertainty};
use cif::{BigDecimal, Kind, Value};
use plan::Comparison;
use std::borrow::Cow;

pub struct Tolerance {
    absolute: Option<BigDecimal>,
    relative: Option<BigDecimal>,
    su_multiple: Option<BigDecimal>,
}

impl Tolerance {
    pub fn new(comparison: &Comparison) -> Self {
        let read = |text: &Option<String>| text.as_deref().and_then(decimal);
        Tolerance {
            absolute: read(&comparison.allowed_deviation),
            relative: read(&comparison.relative_deviation),
            su_multiple: read(&comparison.allowed_su),
        }
    }

    pub fn uses_su(&self) -> bool {
        self.su_multiple.is_some()
    }

    /// `None` if the reference's value and the output's are equal, or else how far apart they are.
    pub fn excess(
        &self,
        [expected, actual]: &[Value; 2],
        su_items: [Option<&Value>; 2],
    ) -> Option<f64> {
        let (theirs, ours) = (text(expected), text(actual));
        if theirs == ours && expected.is_placeholder() == actual.is_placeholder() {
            return None;
        }
        let Some((wanted, got)) = expected.number().zip(actual.number()) else {
            return Some(rank::TEXT);
        };
        if wanted == got {
            return None;
        }
        let Some((middle, value)) = wanted.exact().zip(got.exact()) else {
            return Some(rank::TEXT);
        };
        let su = || uncertainty(&got, su_items[1]).or_else(|| uncertainty(&wanted, su_items[0]));
        let allowances = [
            self.absolute.clone(),
            self.relative.as_ref().map(|fraction| fraction * middle.abs()),
            self.su_multiple.as_ref().and_then(|multiple| Some(multiple * su()?)),
        ];
        let allowed = allowances.into_iter().flatten().max().unwrap_or_default();
        if (value - middle).abs() <= allowed {
            return None;
        }
        // In units of what is allowed, or of the reference's value where nothing is.
        let [theirs, ours, allowed] = [&theirs, &ours, allowed.to_string().as_bytes()]
            .map(|text| approximate(text).unwrap_or(0.0));
        let unit = if allowed > 0.0 { allowed } else { theirs.abs().max(ours.abs()) };
        Some(((ours - theirs).abs() / unit).min(rank::TEXT))
    }
}

/// The line end that opens a text field is not part of what it says.
fn text<'a>(value: &Value<'a>) -> Cow<'a, [u8]> {
    match value.text() {
        text if value.kind() == Kind::TextField && text.starts_with(b"\n") => {
            text[1..].to_vec().into()
        }
        text => text,
    }
}
