//! Layer 1: the shape of one key or one mapping.

pub mod curly_quotes;
pub mod decimal_comma;
pub mod duplicate_key;
pub mod missing_key;
pub mod placeholder;
pub mod unknown_key;
pub mod unknown_word;
pub mod wrong_type;
