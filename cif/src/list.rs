//! The elements of a CIF 2.0 list or table.

use crate::lexer::{Lexer, Token, Version};
use crate::value::{Kind, Value};

/// An element, with its key if it is a table's.
pub type Element<'a> = (Option<Value<'a>>, Value<'a>);

/// Nothing for a value of another kind.
pub fn elements<'a>(value: &Value<'a>) -> impl Iterator<Item = Element<'a>> + use<'a> {
    let is_table = value.is_table();
    let inside = if value.kind == Kind::List { &value.raw[..value.raw.len() - 1] } else { b"[" };
    let mut lexer = Lexer { bytes: inside, version: Version::V2, at: 1 };
    std::iter::from_fn(move || {
        lexer.skip_blanks();
        let key =
            if is_table && lexer.at < inside.len() { Some(lexer.table_key().ok()?) } else { None };
        match lexer.token() {
            Ok((_, Token::Value(element))) => Some((key, element)),
            _ => None,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Document;

    #[test]
    fn lists_and_tables_give_their_elements() {
        let document =
            Document::parse(b"#\\#CIF_2.0\ndata_x _a [1 'b c' # no\n[2]] _b {'k':3 'l': []} _c []")
                .unwrap();
        let listed = |name| {
            let text = |value: Value| String::from_utf8_lossy(&value.text()).into_owned();
            let value = document.blocks()[0].column(name).unwrap().value(0);
            elements(&value)
                .map(|(key, element)| key.map(text).unwrap_or_default() + &text(element))
                .collect::<Vec<_>>()
        };
        assert_eq!(listed("_a"), ["1", "b c", "[2]"]);
        assert_eq!(listed("_b"), ["k3", "l[]"]);
        assert!(listed("_c").is_empty());
    }
}
