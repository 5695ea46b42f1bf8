//! Matrices, and the `${{ }}` expressions that `matrix` and `env` fill in.

use crate::budget::{Budget, Cost, Excess};
use crate::files::Project;
use crate::format::{ParameterType, keys};
use crate::mistake::{Mistake, Mistakes};
use crate::rules::{empty_glob, too_large, unknown_variable};
use crate::yaml::{Entry, Node, Text, Value};
use plan::disk::portable;
use plan::finding::Span;
use plan::glob::FileGlob;
use plan::limits::INTERPOLATED_BYTES;
use plan::text::{short, suggestion};
use std::collections::BTreeMap;
use std::path::Path;

pub const OPEN: &str = "${{";
const CLOSE: &str = "}}";
const LABEL_BYTES: usize = 2000;

/// The inside of a text that is one expression and nothing else.
pub fn sole_expression(text: &str) -> Option<&str> {
    Some(text.trim().strip_prefix(OPEN)?.strip_suffix(CLOSE)?.trim())
        .filter(|inside| !inside.contains(CLOSE))
}

/// The step that a text of one expression names, and what follows its id. The case's own command
/// is a step of its `command` checks.
pub fn step_path(text: &str) -> Option<(&str, &str)> {
    match sole_expression(text)?.split_once('.')? {
        (keys::SETUP, path) => Some(path.split_once('.').unwrap_or((path, ""))),
        (keys::CASE, rest) => Some((plan::Step::CASE, rest)),
        _ => None,
    }
}

pub fn may_use_matrix(node: &Node) -> bool {
    node.text()
        .is_some_and(|scalar| scalar.text.contains(OPEN) && scalar.text.contains(keys::MATRIX))
        || node.items().iter().any(may_use_matrix)
        || node.entries().iter().any(|entry| may_use_matrix(&entry.node))
}

pub const NODE_WEIGHT: usize = 32;

/// Roughly the bytes that one more copy of it costs in a plan.
pub fn weight(node: &Node) -> usize {
    let entries = node.entries().iter().map(|entry| &entry.node);
    let below: usize = node.items().iter().chain(entries).map(weight).sum();
    // A plan holds a file once, so its copies cost only time.
    let discount = if holds_a_file(node) { 16 } else { 1 };
    NODE_WEIGHT + node.text().map_or(0, |scalar| scalar.text.len()) + below / discount
}

fn holds_a_file(parameter: &Node) -> bool {
    parameter.word(keys::TYPE) == Some(ParameterType::InternalFile.word())
}

/// The suite's `env` with the overrides applied. A value may use those above it.
pub fn environment<'a>(
    declared: Option<Node<'a>>,
    overrides: &BTreeMap<String, String>,
    budget: &Budget,
    found: &mut Mistakes,
) -> Node<'a> {
    let mut env = declared.unwrap_or(Node { span: Span::default(), value: Value::Map(Vec::new()) });
    let Value::Map(entries) = &mut env.value else { return env };
    for mut entry in std::mem::take(entries) {
        if let (Some(given), Value::Scalar { text, .. }) =
            (overrides.get(&*entry.key), &mut entry.node.value)
        {
            *text = given.clone().into();
        }
        Variables { env: &env, matrix: None, budget }.fill_scalars(&mut entry.node, found);
        if let Value::Map(entries) = &mut env.value {
            entries.push(entry);
        }
    }
    env
}

#[derive(Clone, Copy)]
pub struct Variables<'n> {
    pub env: &'n Node<'n>,
    pub matrix: Option<&'n Node<'n>>,
    pub budget: &'n Budget,
}

impl Variables<'_> {
    /// Fills in every expression but those of steps. Returns whether there were any.
    pub fn fill(&self, node: &mut Node, found: &mut Mistakes) -> bool {
        self.fill_value(node, false, found)
    }

    fn fill_value(&self, node: &mut Node, takes_a_step: bool, found: &mut Mistakes) -> bool {
        let is_file_content = holds_a_file(node);
        let is_parameter = node.entry(keys::VALUE).is_some();
        let mut filled = false;
        match &mut node.value {
            Value::Scalar { text, quoted } if text.contains(OPEN) => {
                node.value = self
                    .filled(Text { text, quoted: *quoted, span: node.span }, takes_a_step)
                    .unwrap_or_else(|mistake| {
                        found.extend(mistake.map(|mistake| *mistake));
                        Value::Invalid
                    });
                filled = true;
            }
            Value::List(items) => {
                items.iter_mut().for_each(|item| filled |= self.fill(item, found))
            }
            Value::Map(entries) => {
                for Entry { key, node, .. } in entries {
                    let names_step =
                        || node.text().is_some_and(|value| step_path(value.text).is_some());
                    let is_verbatim = match &**key {
                        keys::VALUE => is_file_content || is_parameter && names_step(),
                        keys::DESCRIPTION | keys::MANUAL_PRECONDITION => true,
                        key => key.starts_with(keys::EXTENSION_PREFIX),
                    };
                    filled |= !is_verbatim && self.fill_value(node, *key == keys::VALUE, found);
                }
            }
            _ => {}
        }
        filled
    }

    /// For the values of a matrix, whose keys are the author's and mean nothing to us.
    fn fill_scalars(&self, node: &mut Node, found: &mut Mistakes) {
        match &mut node.value {
            Value::List(items) => items.iter_mut().for_each(|item| self.fill_scalars(item, found)),
            Value::Map(entries) => {
                entries.iter_mut().for_each(|entry| self.fill_scalars(&mut entry.node, found))
            }
            Value::Scalar { text, .. } if step_path(text).is_some() => {}
            Value::Scalar { .. } | Value::Null | Value::Invalid => _ = self.fill(node, found),
        }
    }

    /// An error of `None` has been reported where the variable is declared.
    fn filled(
        &self,
        written: Text,
        takes_a_step: bool,
    ) -> Result<Value<'static>, Option<Box<Mistake>>> {
        // A whole value is as quoted as its variable, since YAML often forces quotes on `${{ }}`.
        if let Some(expression) = sole_expression(written.text) {
            let value = self.look_up(expression, written.span)?;
            if step_path(value.text).is_some() && !takes_a_step {
                return Err(misplaced_step(written.span));
            }
            return Ok(Value::Scalar { text: value.text.to_owned().into(), quoted: value.quoted });
        }
        let (mut text, mut rest) = (String::new(), written.text);
        while let Some((before, after)) = rest.split_once(OPEN) {
            if let Some(before) = before.strip_suffix('$') {
                text.extend([before, OPEN]);
                rest = after;
                continue;
            }
            let Some((expression, after)) = after.split_once(CLOSE) else {
                let help = "end it with `}}`, or write `$${{` for the characters themselves";
                return Err(Some(
                    unknown_variable::RULE
                        .at(written.span, format!("`${{{{` is not closed in `{written}`"), help)
                        .into(),
                ));
            };
            let value = self.look_up(expression.trim(), written.span)?.text;
            if step_path(value).is_some() {
                return Err(misplaced_step(written.span));
            }
            text.extend([before, value]);
            rest = after;
            if text.len() > INTERPOLATED_BYTES {
                return Err(Some(
                    too_large::RULE
                        .at(written.span, "this value grows past 1 MiB", "put the text in a file")
                        .into(),
                ));
            }
        }
        Ok(Value::Scalar { text: (text + rest).into(), quoted: written.quoted })
    }

    fn look_up(&self, expression: &str, span: Span) -> Result<Text<'_>, Option<Box<Mistake>>> {
        let unknown = |help: String| {
            Some(Box::new(unknown_variable::RULE.at(
                span,
                format!("`{}` is not defined", short(expression)),
                help,
            )))
        };
        let mut parts = expression.split('.');
        let section = parts.next().unwrap_or_default();
        let mut node = match section {
            keys::ENV => self.env,
            keys::MATRIX => self
                .matrix
                .ok_or_else(|| unknown("only a case with a `matrix` can use its values".into()))?,
            keys::SETUP | keys::CASE => return Err(unknown(WHOLE_VALUE.into())),
            _ => {
                return Err(unknown(suggestion(
                    section,
                    [keys::ENV, keys::MATRIX, keys::SETUP],
                    "start it with",
                )));
            }
        };
        let choices = |node: &Node, part: &str| match node.entries() {
            [] if node.text().is_some_and(|value| value.text.contains('*')) => {
                "for the files that match a pattern, declare it as `{files: PATTERN}`".into()
            }
            [] => format!("declare `{}` under `{section}`", short(part)),
            entries => {
                suggestion(part, entries.iter().map(|entry| &*entry.key), "declare it, or use")
            }
        };
        for part in parts {
            if matches!(node.value, Value::Invalid) {
                return Err(None);
            }
            node = node.get(part).ok_or_else(|| unknown(choices(node, part)))?;
        }
        match node.value {
            Value::Invalid => Err(None),
            _ => {
                let value = node.text().or_else(|| node.field("path"));
                let value = value.ok_or_else(|| {
                    unknown(choices(node, "NAME").replace("declare it, or use", "add a dot and"))
                })?;
                let too_much = |excess: Excess| {
                    Box::new(too_large::RULE.at(
                        span,
                        excess.to_string(),
                        "put long texts in files",
                    ))
                };
                self.budget
                    .charge(Cost { bytes: value.text.len(), ..Cost::default() })
                    .map_err(too_much)?;
                Ok(value)
            }
        }
    }
}

const WHOLE_VALUE: &str =
    "a step's output must be the whole `value` of a parameter with `type: step_output`";

fn misplaced_step(span: Span) -> Option<Box<Mistake>> {
    Some(unknown_variable::RULE.at(span, "this variable holds a step's output", WHOLE_VALUE).into())
}

/// The axes of one case. An ordinary case has none, and so one combination.
#[derive(Default)]
pub struct Matrix<'a> {
    pub span: Span,
    /// Each holds a list of values. A broken axis has one value, `Invalid`.
    axes: Vec<Entry<'a>>,
    is_broken: bool,
    pub globs: Vec<FileGlob>,
}

impl<'a> Matrix<'a> {
    pub fn take_from(
        case: &mut Node<'a>,
        variables: &Variables,
        project: &Project,
        found: &mut Mistakes,
    ) -> Self {
        let Some(mut declared) = case.take(keys::MATRIX) else {
            return Matrix { span: case.span, ..Matrix::default() };
        };
        let mut matrix = Matrix { span: declared.span, ..Matrix::default() };
        match &mut declared.value {
            Value::Map(axes) => matrix.axes = std::mem::take(axes),
            _ => matrix.is_broken = true,
        }
        for Entry { node, .. } in &mut matrix.axes {
            variables.fill_scalars(node, found);
            if let Some(pattern) = node.field(keys::FILES) {
                let glob = FileGlob::new(&project.folder, pattern.text);
                let files = empty_glob::files(glob.as_ref(), pattern, found);
                node.value =
                    Value::List(files.iter().map(|path| file_value(path, pattern.span)).collect());
                matrix.globs.extend(glob);
            }
            if node.items().is_empty() {
                node.value = Value::List(vec![Node { span: node.span, value: Value::Invalid }]);
            }
        }
        matrix
    }

    pub fn is_sound(&self) -> bool {
        !self.is_broken && !self.axes.iter().any(|axis| axis.node.is_broken())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.axes.iter().map(|axis| &*axis.key)
    }

    pub fn values(&self, name: &str) -> Option<&[Node<'a>]> {
        self.axes.iter().find(|axis| axis.key == name).map(|axis| axis.node.items())
    }

    pub fn combinations(&self) -> usize {
        self.axes.iter().fold(1, |product, axis| product.saturating_mul(axis.node.items().len()))
    }

    /// The values of one combination. `None` for an ordinary case.
    pub fn choose(&self, combination: usize) -> Option<Node<'a>> {
        let (mut rest, mut chosen) = (combination, Vec::new());
        for axis in self.axes.iter().rev() {
            let values = axis.node.items();
            chosen.insert(
                0,
                Entry {
                    key: axis.key.clone(),
                    key_span: axis.key_span,
                    node: values[rest % values.len()].clone(),
                },
            );
            rest /= values.len();
        }
        let value = if self.is_broken { Value::Invalid } else { Value::Map(chosen) };
        (self.is_broken || !self.axes.is_empty()).then_some(Node { span: self.span, value })
    }

    /// Turns a case into the combination that `variables` has. Returns whether any value changed.
    pub fn instantiate(
        &self,
        case: &mut Node,
        variables: &Variables,
        found: &mut Mistakes,
    ) -> bool {
        let chosen = variables.matrix.map_or(&[][..], Node::entries);
        let name = case.word(keys::NAME).unwrap_or_default();
        let in_name = |axis: &str| {
            name.split(OPEN).skip(1).any(|rest| {
                rest.trim_start().split(['.', ' ', '}']).take(2).eq([keys::MATRIX, axis])
            })
        };
        let labels: Vec<_> = chosen.iter().filter(|axis| !in_name(&axis.key)).map(label).collect();
        let filled = variables.fill(case, found);

        if let (false, Value::Map(entries)) = (labels.is_empty(), &mut case.value)
            && let Some(name) = entries.iter_mut().find(|entry| entry.key == keys::NAME)
            && let Value::Scalar { text, .. } = &mut name.node.value
        {
            name.node.value = match labels.into_iter().collect::<Option<Vec<_>>>() {
                Some(labels) if labels.iter().map(String::len).sum::<usize>() > LABEL_BYTES => {
                    let help = "make the value a mapping whose first entry is a short label";
                    found.push(too_large::RULE.at(self.span, format!("these values would add more than {LABEL_BYTES} bytes to the case's name"), help));
                    Value::Invalid
                }
                Some(labels) => Value::Scalar {
                    text: format!("{text} [{}]", labels.join(", ")).into(),
                    quoted: true,
                },
                None => Value::Invalid,
            };
        }
        filled
    }
}

/// `axis=value`. A mapping is known by its first value.
fn label(axis: &Entry) -> Option<String> {
    let shown = match &axis.node.value {
        Value::Map(fields) if fields.is_empty() => "",
        Value::Map(fields) => fields[0].node.text()?.text,
        _ => axis.node.text()?.text,
    };
    Some(format!("{}={shown}", axis.key))
}

const FILE_FIELDS: [&str; 3] = ["path", "name", "stem"];

/// Whether a value of a matrix stands for a file.
pub fn is_file(value: &Node) -> bool {
    value.entries().iter().map(|entry| &*entry.key).eq(FILE_FIELDS)
}

fn file_value(path: &Path, span: Span) -> Node<'static> {
    let part =
        |part: Option<&std::ffi::OsStr>| part.unwrap_or_default().to_string_lossy().into_owned();
    let texts = [portable(path), part(path.file_name()), part(path.file_stem())];
    let entry = |(key, text): (&'static str, String)| Entry {
        key: key.into(),
        key_span: span,
        node: Node { span, value: Value::Scalar { text: text.into(), quoted: true } },
    };
    Node { span, value: Value::Map(FILE_FIELDS.into_iter().zip(texts).map(entry).collect()) }
}
