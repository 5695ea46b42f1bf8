//! A scalar as its author spelt it, and the typed values that the spelling can stand for.

use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Literal {
    pub text: String,
    pub quoted: bool,
}

impl Literal {
    /// `010` is ten.
    pub fn int(text: &str) -> Option<i64> {
        match text.split_at_checked(2) {
            Some(("0x", digits)) => u64::from_str_radix(digits, 16).ok()?.try_into().ok(),
            Some(("0o", digits)) => u64::from_str_radix(digits, 8).ok()?.try_into().ok(),
            _ => text.parse().ok(),
        }
    }

    /// Finite only, because JSON has no other numbers.
    pub fn float(text: &str) -> Option<f64> {
        text.parse().ok().filter(|number: &f64| number.is_finite())
    }

    /// For where a boolean is asked for, so it takes YAML 1.1's words too.
    pub fn bool(text: &str) -> Option<bool> {
        let is_one_of = |words: [&str; 3]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
        (is_one_of(["true", "yes", "on"]).then_some(true))
            .or(is_one_of(["false", "no", "off"]).then_some(false))
    }

    /// The booleans of YAML 1.2, in which `NO` is text.
    pub fn strict_bool(text: &str) -> Option<bool> {
        matches!(text, "true" | "True" | "TRUE" | "false" | "False" | "FALSE")
            .then(|| text.starts_with(['t', 'T']))
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = crate::text::short(&self.text);
        if self.quoted { write!(f, "\"{text}\"") } else { f.write_str(&text) }
    }
}
