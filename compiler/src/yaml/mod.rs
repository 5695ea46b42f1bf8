//! YAML as a tree that keeps every position and spelling. Nothing else knows the parser.

mod parse;
mod pieces;
mod repeats;
mod size;
mod syntax;

pub(crate) use repeats::{Repeat, repeats};

use crate::mistake::Mistake;
use plan::finding::Span;
use std::borrow::Cow;
use std::path::Path;

#[derive(Debug, Clone)]
pub(crate) struct Node<'a> {
    pub span: Span,
    pub value: Value<'a>,
}

#[derive(Debug, Clone)]
pub(crate) enum Value<'a> {
    Null,
    Scalar {
        text: Cow<'a, str>,
        quoted: bool,
    },
    List(Vec<Node<'a>>),
    Map(Vec<Entry<'a>>),
    /// A value that has been reported. Later rules pass over it, so one mistake is one finding.
    Invalid,
}

#[derive(Debug, Clone)]
pub(crate) struct Entry<'a> {
    pub key: Cow<'a, str>,
    pub key_span: Span,
    pub node: Node<'a>,
}

/// A scalar or a key, borrowed from the tree.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Text<'a> {
    pub text: &'a str,
    pub quoted: bool,
    pub span: Span,
}

impl<'a> Node<'a> {
    pub fn text(&self) -> Option<Text<'_>> {
        match &self.value {
            Value::Scalar { text, quoted } => Some(Text { text, quoted: *quoted, span: self.span }),
            _ => None,
        }
    }

    pub fn items(&self) -> &[Node<'a>] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    pub fn entries(&self) -> &[Entry<'a>] {
        if let Value::Map(entries) = &self.value { entries } else { &[] }
    }

    /// The last entry with this key, which is the one that Python's reader keeps.
    pub fn entry(&self, key: &str) -> Option<&Entry<'a>> {
        self.entries().iter().rfind(|entry| entry.key == key)
    }

    pub fn get(&self, key: &str) -> Option<&Node<'a>> {
        self.entry(key).map(|entry| &entry.node)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node<'a>> {
        let Value::Map(entries) = &mut self.value else { return None };
        entries.iter_mut().rfind(|entry| entry.key == key).map(|entry| &mut entry.node)
    }

    pub fn take(&mut self, key: &str) -> Option<Node<'a>> {
        let Value::Map(entries) = &mut self.value else { return None };
        Some(entries.remove(entries.iter().position(|entry| entry.key == key)?).node)
    }

    pub fn field(&self, key: &str) -> Option<Text<'_>> {
        self.get(key)?.text()
    }

    pub fn word(&self, key: &str) -> Option<&str> {
        self.field(key).map(|field| field.text)
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        plan::Literal::bool(self.word(key)?)
    }

    pub fn list(&self, key: &str) -> &[Node<'a>] {
        self.get(key).map_or(&[], Node::items)
    }

    /// The scalars of a list, or the one scalar that stands in its place.
    pub fn texts(&self, key: &str) -> impl Iterator<Item = Text<'_>> {
        self.field(key).into_iter().chain(self.list(key).iter().filter_map(Node::text))
    }

    /// Whether this or anything in it has been reported.
    pub fn is_broken(&self) -> bool {
        matches!(self.value, Value::Invalid)
            || self.items().iter().any(Node::is_broken)
            || self.entries().iter().any(|entry| entry.node.is_broken())
    }
}

impl Entry<'_> {
    pub fn key_text(&self) -> Text<'_> {
        Text { text: &self.key, quoted: false, span: self.key_span }
    }
}

impl Text<'_> {
    pub fn owned(texts: &[Text]) -> Vec<String> {
        texts.iter().map(|text| text.text.into()).collect()
    }

    pub fn literal(&self) -> plan::Literal {
        plan::Literal { text: self.text.into(), quoted: self.quoted }
    }
}

impl std::fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&plan::text::short(self.text))
    }
}

/// A text file with LF line ends. Undecodable bytes are U+FFFD, and then `malformed` is set.
pub struct Decoded {
    pub text: String,
    pub malformed: bool,
}

pub fn read_text(path: &Path) -> std::io::Result<Decoded> {
    Ok(decode(&plan::disk::read_up_to(path, plan::limits::SUITE_BYTES)?))
}

/// Takes UTF-8, or UTF-16 with a byte order mark.
pub(crate) fn decode(bytes: &[u8]) -> Decoded {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    let text = if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.into_owned()
    };
    Decoded { text, malformed }
}

pub(crate) fn parse(source: &Decoded) -> Result<Node<'_>, Box<Mistake>> {
    if let Some(mistake) =
        syntax::bad_encoding(source).or_else(|| size::too_much_punctuation(&source.text))
    {
        return Err(mistake.into());
    }
    pieces::parse(&source.text, pieces::PIECE_BYTES).or_else(|mistake| match mistake {
        Some(mistake) => Err(mistake),
        None => Ok(parse::Tree::parse(&source.text, 0)?.root),
    })
}

/// What keeps a file from being YAML within our limits, for readers that explain it less well.
pub fn syntax_error(source: &Decoded, file: &str) -> Option<plan::finding::Finding> {
    crate::mistake::locate(vec![*parse(source).err()?], file, &source.text).pop()
}
