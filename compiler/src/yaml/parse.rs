//! Builds the tree from parser events, with aliases and merge keys resolved.

use super::{Entry, Node, Value, syntax};
use crate::mistake::Mistake;
use crate::rules::{too_large, yaml_syntax};
use foldhash::{HashMap, HashSet};
use granit_parser::{Event, Parser, ScalarStyle, Tag};
use plan::finding::Span;
use plan::limits::{ALIAS_BYTES, YAML_DEPTH, YAML_ENTRIES, YAML_NODES};
use std::borrow::Cow;

type Outcome<T> = Result<T, Box<Mistake>>;

pub struct Tree<'a> {
    pub root: Node<'a>,
    pub nodes: usize,
    /// What its aliases add.
    pub copied_bytes: usize,
}

impl<'a> Tree<'a> {
    /// `offset` is where the text starts in its file.
    pub fn parse(text: &'a str, offset: usize) -> Outcome<Self> {
        let mut builder = Builder::default();
        for next in Parser::new_from_str(text) {
            let (event, span) = next.map_err(|error| syntax::explain(&error, text))?;
            let range = span.byte_range().unwrap_or_default();
            let [start, end] = [range.start, range.end].map(|at| (offset + at) as u32);
            builder.event(event, Span { start, end })?;
        }
        let Builder { mut finished, nodes, copied_bytes, .. } = builder;
        let root = finished.pop().unwrap_or(Node { span: Span::default(), value: Value::Null });
        Ok(Tree { root, nodes, copied_bytes })
    }
}

pub fn too_many_values(span: Span) -> Box<Mistake> {
    let message = format!("the file has more than {YAML_NODES} values");
    too_large::RULE.at(span, message, "split it").into()
}

#[derive(Default)]
struct Builder<'a> {
    /// The children of every open collection, so that each gets one allocation of the right size.
    finished: Vec<Node<'a>>,
    open: Vec<Open>,
    anchors: HashMap<usize, (Node<'a>, Size)>,
    nodes: usize,
    copied_bytes: usize,
}

struct Open {
    span: Span,
    anchor: usize,
    first_child: usize,
}

#[derive(Clone, Copy)]
struct Size {
    bytes: usize,
    depth: usize,
}

impl<'a> Builder<'a> {
    fn event(&mut self, event: Event<'a>, span: Span) -> Outcome<()> {
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let quoted = is_string_tag(tag.as_deref(), span)?
                    || !matches!(style, ScalarStyle::Plain { .. });
                let value = match !quoted && matches!(&*value, "" | "~" | "null" | "Null" | "NULL")
                {
                    true => Value::Null,
                    false => Value::Scalar { text: value, quoted },
                };
                self.finish(Node { span, value }, anchor_id)
            }
            Event::SequenceStart { anchor_id, tag, .. }
            | Event::MappingStart { anchor_id, tag, .. } => {
                is_string_tag(tag.as_deref(), span)?;
                self.open.push(Open { span, anchor: anchor_id, first_child: self.finished.len() });
                self.check_depth(0, span)
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(open) = self.open.pop() else { return Ok(()) };
                let children = self.finished.drain(open.first_child..);
                // A block ends where the next one starts, which may be many comments later.
                let written = children
                    .as_slice()
                    .iter()
                    .rev()
                    .find(|child| !matches!(child.value, Value::Null));
                let end = written.filter(|_| span.start == span.end).map_or(span, |last| last.span);
                let value = match event {
                    Event::SequenceEnd { .. } => Value::List(children.collect()),
                    _ => Value::Map(pair_up(children)?),
                };
                self.finish(Node { span: open.span.to(end), value }, open.anchor)
            }
            Event::Alias { anchor_id, .. } => {
                let Some(&(_, size)) = self.anchors.get(&anchor_id) else {
                    return Err(yaml_syntax::RULE
                        .at(span, "this alias is inside its own anchor", "write the value out")
                        .into());
                };
                self.check_depth(size.depth, span)?;
                self.charge(size, span)?;
                self.finish(Node { span, value: self.anchors[&anchor_id].0.value.clone() }, 0)
            }
            _ => Ok(()),
        }
    }

    fn finish(&mut self, node: Node<'a>, anchor: usize) -> Outcome<()> {
        self.nodes += 1;
        if self.nodes > YAML_NODES {
            return Err(too_many_values(node.span));
        }
        if let Some(open) =
            self.open.last().filter(|open| self.finished.len() - open.first_child >= YAML_ENTRIES)
        {
            return Err(too_large::RULE
                .at(open.span, format!("this has more than {YAML_ENTRIES} entries"), "split it")
                .into());
        }
        if anchor != 0 {
            let size = size_of_tree(&node);
            self.charge(size, node.span)?;
            self.anchors.insert(anchor, (node.clone(), size));
        }
        if self.open.is_empty() {
            if matches!(node.value, Value::Null) {
                return Ok(());
            }
            if !self.finished.is_empty() {
                let help = "remove the `---` before it, or move it to a file of its own";
                return Err(yaml_syntax::RULE
                    .at(node.span, "a second YAML document starts here", help)
                    .into());
            }
        }
        self.finished.push(node);
        Ok(())
    }

    fn check_depth(&self, below: usize, span: Span) -> Outcome<()> {
        if self.open.len() + below > YAML_DEPTH {
            Err(syntax::too_deep(span).into())
        } else {
            Ok(())
        }
    }

    fn charge(&mut self, copy: Size, span: Span) -> Outcome<()> {
        self.copied_bytes += copy.bytes;
        if self.copied_bytes > ALIAS_BYTES {
            let message =
                format!("aliases expand this file by more than {} MiB", ALIAS_BYTES >> 20);
            return Err(too_large::RULE
                .at(span, message, "nest fewer aliases, or use a `matrix` or an `external_file`")
                .into());
        }
        Ok(())
    }
}

fn is_string_tag(tag: Option<&Tag>, span: Span) -> Outcome<bool> {
    match tag {
        Some(tag) if tag.is_custom() => {
            let message =
                format!("`{}` is read as a YAML tag, which means nothing here", tag.original());
            Err(yaml_syntax::RULE
                .at(span, message, "remove it, or put text that starts with `!` in quotes")
                .into())
        }
        _ => Ok(tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"))),
    }
}

/// Repeated keys are kept for the rules to find. Merged ones give way to those already there.
fn pair_up<'a>(mut children: impl ExactSizeIterator<Item = Node<'a>>) -> Outcome<Vec<Entry<'a>>> {
    let mut entries = Vec::with_capacity(children.len() / 2);
    let mut merged = Vec::new();
    while let (Some(key), Some(node)) = (children.next(), children.next()) {
        match (key.value, node) {
            (Value::Scalar { text, quoted: false }, node) if text == "<<" => match node.value {
                Value::List(sources) => merged.extend(sources),
                _ => merged.push(node),
            },
            (Value::Scalar { text, .. }, node) => {
                entries.push(Entry { key: text, key_span: key.span, node })
            }
            _ => {
                let help =
                    "write `key: value`, and put a value that starts with `{` or `[` in quotes";
                return Err(yaml_syntax::RULE.at(key.span, "a key must be a word", help).into());
            }
        }
    }
    if !merged.is_empty() {
        let mut present: HashSet<Cow<str>> =
            entries.iter().map(|entry| entry.key.clone()).collect();
        for source in merged {
            let Value::Map(more) = source.value else {
                return Err(yaml_syntax::RULE
                    .at(
                        source.span,
                        "`<<` can only merge keys and their values",
                        "write `<<: *name`, with `&name` on a mapping",
                    )
                    .into());
            };
            let before = entries.len();
            entries.extend(more.into_iter().filter(|entry| !present.contains(&entry.key)));
            present.extend(entries[before..].iter().map(|entry| entry.key.clone()));
        }
    }
    Ok(entries)
}

fn size_of_tree(node: &Node) -> Size {
    let mut size = Size {
        bytes: size_of::<Entry>() + node.text().map_or(0, |scalar| scalar.text.len()),
        depth: 0,
    };
    let entries = node.entries().iter().map(|entry| (entry.key.len(), &entry.node));
    for (key_bytes, child) in node.items().iter().map(|item| (0, item)).chain(entries) {
        let child = size_of_tree(child);
        size = Size {
            bytes: size.bytes + key_bytes + child.bytes,
            depth: size.depth.max(child.depth + 1),
        };
    }
    size
}
