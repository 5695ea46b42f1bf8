//! Walks a tree beside the format and hands each mapping and value to the first layer of rules.
//!
//! Those rules also mend the tree: a misspelt key gets its right name, and a wrong value becomes
//! `Invalid`. The later layers then see what was meant, and report nothing twice.

use super::grammar::{CASE, CHECK, SUITE};
use crate::format::{Key, Kind, Shape, keys};
use crate::mistake::Mistakes;
use crate::rules;
use crate::yaml::{Entry, Node, Value};
use plan::finding::Span;

/// A mapping, with the keys that it may have.
pub struct Object<'n, 'a> {
    pub span: Span,
    pub entries: &'n mut Vec<Entry<'a>>,
    /// `None` for a mapping whose keys the author chooses.
    pub form: Option<&'n Form>,
}

/// A shape, narrowed by the words that choose among its variants.
pub struct Form {
    pub root: &'static Shape,
    /// The shapes that apply, from the root on. The last is repeated where there are fewer.
    chain: [&'static Shape; 3],
    length: usize,
}

/// A value, with what it should be.
pub struct Slot<'n, 'a> {
    pub key: &'n str,
    pub key_span: Span,
    pub kind: &'static Kind,
    stage: Stage,
    pub node: &'n mut Node<'a>,
}

/// A tree with variables is checked twice: as written, and with them filled in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Written,
    Filled,
}

/// Leaves the cases to [`check_case`].
pub fn check_suite(root: &mut Node, stage: Stage, found: &mut Mistakes) {
    static KIND: Kind = Kind::Object(&SUITE);
    check(Slot { stage, key: "", key_span: root.span, kind: &KIND, node: root }, found);
}

pub fn check_case(case: &mut Node, stage: Stage, found: &mut Mistakes) {
    static KIND: Kind = Kind::Object(&CASE);
    check(
        Slot { stage, key: keys::TEST_CASES, key_span: case.span, kind: &KIND, node: case },
        found,
    );
}

/// After its variables are filled in.
pub fn check_check(node: &mut Node, found: &mut Mistakes) {
    static KIND: Kind = Kind::Object(&CHECK);
    check(
        Slot {
            stage: Stage::Filled,
            key: keys::EXPECTED_RESULTS,
            key_span: node.span,
            kind: &KIND,
            node,
        },
        found,
    );
}

fn check(mut field: Slot, found: &mut Mistakes) {
    if let Kind::OrList(otherwise, list) = field.kind {
        field.kind = if matches!(field.node.value, Value::List(_)) { list } else { otherwise };
    }
    if let Kind::OrMap(otherwise, map) = field.kind {
        field.kind = if matches!(field.node.value, Value::Map(_)) { map } else { otherwise };
    }
    rules::check_field(&mut field, found);
    let Slot { key, kind, node, stage, .. } = field;
    match (kind, &mut node.value) {
        (_, Value::List(_)) if key == keys::TEST_CASES => {}
        (Kind::List(kind) | Kind::NonEmptyList(kind), Value::List(items)) => {
            check_items(key, kind, items, stage, found)
        }
        (Kind::Texts, Value::List(items)) => check_items(key, &Kind::Name, items, stage, found),
        (Kind::Named(kind), Value::Map(entries)) => {
            rules::check_object(&mut Object { span: node.span, entries, form: None }, found);
            entries.iter_mut().for_each(|entry| check_entry(entry, kind, stage, found));
        }
        (Kind::Object(shape), Value::Map(entries)) => {
            check_object(shape, node.span, entries, stage, found)
        }
        _ => {}
    }
}

fn check_items(
    key: &str,
    kind: &'static Kind,
    items: &mut [Node],
    stage: Stage,
    found: &mut Mistakes,
) {
    for node in items {
        check(Slot { stage, key, key_span: node.span, kind, node }, found);
    }
}

fn check_entry(entry: &mut Entry, kind: &'static Kind, stage: Stage, found: &mut Mistakes) {
    check(
        Slot { stage, key: &entry.key, key_span: entry.key_span, kind, node: &mut entry.node },
        found,
    );
}

fn check_object(
    shape: &'static Shape,
    span: Span,
    entries: &mut Vec<Entry>,
    stage: Stage,
    found: &mut Mistakes,
) {
    let mut form = Form::of(shape, entries);
    loop {
        let before = found.len();
        rules::check_object(&mut Object { span, entries, form: Some(&form) }, found);
        entries.retain_mut(|entry| {
            let Some(key) = form.key(&entry.key) else { return true };
            if matches!(entry.node.value, Value::Null) && key.may_be_blank() {
                return false;
            }
            check_entry(entry, &key.kind, stage, found);
            true
        });
        if found.len() == before {
            return;
        }
        // Mending `result_type` or `test_type` brings more keys into play.
        let narrowed = Form::of(shape, entries);
        if narrowed.length <= form.length {
            return;
        }
        form = narrowed;
    }
}

impl Form {
    fn of(root: &'static Shape, entries: &[Entry]) -> Form {
        let mut form = Form { root, chain: [root; 3], length: 1 };
        while let Some((key, variants)) = form.narrowest().choice()
            && let Some(word) = entries
                .iter()
                .find(|entry| entry.key == key.name)
                .and_then(|entry| entry.node.text())
            && let Some((_, variant)) = variants.iter().find(|(name, _)| *name == word.text)
        {
            form.chain[form.length..].fill(variant);
            form.length += 1;
        }
        form
    }

    pub fn narrowest(&self) -> &'static Shape {
        self.chain[self.length - 1]
    }

    pub fn shapes(&self) -> &[&'static Shape] {
        &self.chain[..self.length]
    }

    pub fn keys(&self) -> impl Iterator<Item = &'static Key> + Clone {
        self.shapes().iter().flat_map(|shape| shape.own_keys())
    }

    pub fn key(&self, name: &str) -> Option<&'static Key> {
        self.keys().find(|key| key.name == name)
    }
}

impl Slot<'_, '_> {
    /// Whether it still has variables to be filled in, and so cannot be judged yet.
    pub fn is_pending(&self) -> bool {
        self.stage == Stage::Written
            && self.node.text().is_some_and(|scalar| scalar.text.contains(super::expand::OPEN))
    }
}
