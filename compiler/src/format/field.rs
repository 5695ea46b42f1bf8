//! A key of the suite as the typed tree holds it.

use super::Vocabulary;
use crate::yaml::{Node, Text, Value};
use plan::finding::Span;

#[derive(Clone, Copy)]
pub struct Field<T> {
    pub key: &'static str,
    state: State<T>,
}

/// With the place of the key.
#[derive(Clone, Copy)]
enum State<T> {
    Absent,
    /// Its value has a finding, so that later rules must pass over it.
    Reported(Span),
    Given(Span, T),
}

#[derive(Clone, Copy)]
pub struct Located<T> {
    pub value: T,
    pub span: Span,
}

impl<T> Field<T> {
    pub fn read<'a>(
        node: &'a Node<'a>,
        key: &'static str,
        read: impl FnOnce(&'a Node<'a>) -> Option<T>,
    ) -> Self {
        let state = node.entry(key).map_or(State::Absent, |entry| match read(&entry.node) {
            Some(value) => State::Given(entry.key_span, value),
            None => State::Reported(entry.key_span),
        });
        Field { key, state }
    }

    pub fn as_ref(&self) -> Option<&T> {
        match &self.state {
            State::Given(_, value) => Some(value),
            State::Absent | State::Reported(_) => None,
        }
    }

    pub fn get(&self) -> Option<T>
    where
        T: Copy,
    {
        self.as_ref().copied()
    }

    /// `None` if it is absent.
    pub fn key_span(&self) -> Option<Span> {
        match self.state {
            State::Absent => None,
            State::Reported(span) | State::Given(span, _) => Some(span),
        }
    }

    pub fn is_absent(&self) -> bool {
        matches!(self.state, State::Absent)
    }

    pub fn is_reported(&self) -> bool {
        matches!(self.state, State::Reported(_))
    }
}

impl<'a> Field<Text<'a>> {
    pub fn text(node: &'a Node<'a>, key: &'static str) -> Self {
        Field::read(node, key, Node::text)
    }

    pub fn str(&self) -> Option<&'a str> {
        self.get().map(|text| text.text)
    }

    pub fn owned(&self) -> Option<String> {
        self.str().map(String::from)
    }

    /// The key and its value.
    pub fn span(&self) -> Option<Span> {
        Some(self.key_span()?.to(self.get()?.span))
    }
}

impl<W: Vocabulary + Copy> Field<Located<W>> {
    pub fn word(node: &Node, key: &'static str) -> Self {
        Field::read(node, key, |node| {
            Some(Located { value: W::parse(node.text()?.text)?, span: node.span })
        })
    }

    pub fn value(&self) -> Option<W> {
        self.get().map(|word| word.value)
    }
}

impl<T> Field<Vec<T>> {
    pub fn list<'a>(
        node: &'a Node<'a>,
        key: &'static str,
        item: impl FnMut(&'a Node<'a>) -> T,
    ) -> Self {
        Field::read(node, key, |list| {
            matches!(list.value, Value::List(_)).then(|| list.items().iter().map(item).collect())
        })
    }

    pub fn items(&self) -> &[T] {
        self.as_ref().map_or(&[], Vec::as_slice)
    }
}
