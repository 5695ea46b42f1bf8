//! Equality of data, block and frame names.

use caseless::Caseless;
use std::borrow::Cow;
use unicode_normalization::UnicodeNormalization;

/// The spelling that all names equal to this one share.
pub fn fold_name(name: &[u8]) -> Cow<'_, [u8]> {
    if !name.is_ascii()
        && let Ok(text) = str::from_utf8(name)
    {
        return text.nfd().default_case_fold().nfc().collect::<String>().into_bytes().into();
    }
    if name.iter().any(u8::is_ascii_uppercase) {
        name.to_ascii_lowercase().into()
    } else {
        name.into()
    }
}
