//! One value, and the text that it stands for.

use crate::number::Number;
use std::borrow::Cow;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Bare,
    Quoted,
    TextField,
    /// A CIF 2.0 list or table. Its text is its source, brackets included.
    List,
}

#[derive(Debug, Clone, Copy)]
pub struct Value<'a> {
    pub(crate) raw: &'a [u8],
    pub(crate) kind: Kind,
    pub(crate) may_be_prefixed: bool,
}

impl<'a> Value<'a> {
    #[inline]
    pub fn bare(raw: &'a [u8]) -> Self {
        Value { raw, kind: Kind::Bare, may_be_prefixed: false }
    }

    pub fn quoted(raw: &'a [u8]) -> Self {
        Value { raw, kind: Kind::Quoted, may_be_prefixed: false }
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Whether this is an unquoted `?` or `.`.
    pub fn is_placeholder(&self) -> bool {
        self.kind == Kind::Bare && matches!(self.raw, b"?" | b".")
    }

    pub fn is_table(&self) -> bool {
        self.kind == Kind::List && self.raw.starts_with(b"{")
    }

    /// Whether both are the same bytes with the same meaning.
    #[inline]
    pub fn is_written_as(&self, other: &Value) -> bool {
        let shape = |value: &Value| (value.kind, value.may_be_prefixed, value.raw.len());
        // Most values are a few bytes, for which a call to compare them costs more than a loop.
        shape(self) == shape(other)
            && self.raw.iter().zip(other.raw).all(|(own, others)| own == others)
    }

    /// Its text, less the line end that opens a text field.
    pub fn content(&self) -> Cow<'a, [u8]> {
        match self.text() {
            text if self.kind != Kind::TextField || !text.starts_with(b"\n") => text,
            Cow::Borrowed(text) => text[1..].into(),
            Cow::Owned(text) => text[1..].to_vec().into(),
        }
    }

    /// A quoted number is text, as the standard has it.
    pub fn number(&self) -> Option<Number<'a>> {
        if self.kind == Kind::Bare { Number::parse(self.raw) } else { None }
    }

    /// The value without delimiters, with LF line ends, and with prefixes and folding undone.
    #[inline]
    pub fn text(&self) -> Cow<'a, [u8]> {
        match self.kind {
            Kind::Bare => self.raw.into(),
            Kind::Quoted | Kind::List => with_lf(self.raw),
            Kind::TextField => {
                let mut text = with_lf(self.raw);
                if self.may_be_prefixed {
                    text = without_prefix(&text).map_or(text, Cow::Owned);
                }
                unfolded(&text).map_or(text, Cow::Owned)
            }
        }
    }
}

fn with_lf(raw: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr(b'\r', raw).is_none() {
        return raw.into();
    }
    let mut pieces = raw.split(|&byte| byte == b'\r');
    let mut text = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        text.push(b'\n');
        text.extend_from_slice(piece.strip_prefix(b"\n").unwrap_or(piece));
    }
    text.into()
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

fn without_prefix(text: &[u8]) -> Option<Vec<u8>> {
    let first = lines(text).next()?.trim_ascii_end();
    let (prefix, marker) = first.split_at(memchr::memchr(b'\\', first)?);
    if prefix.is_empty() || prefix[0] == b';' {
        return None;
    }
    let mut stripped = match marker {
        b"\\" => Vec::new(),
        b"\\\\" => b"\\\n".to_vec(),
        _ => return None,
    };
    for line in lines(text).skip(1) {
        stripped.extend_from_slice(line.strip_prefix(prefix)?);
    }
    Some(stripped)
}

fn unfolded(text: &[u8]) -> Option<Vec<u8>> {
    if lines(text).next()?.trim_ascii_end() != b"\\" {
        return None;
    }
    let joined =
        lines(text).flat_map(|line| line.trim_ascii_end().strip_suffix(b"\\").unwrap_or(line));
    Some(joined.copied().collect())
}
