//! Matrices, and the `${{ }}` expressions that `matrix` and `env` fill in.

use crate::files::Project;
use crate::mistake::{Mistake, Mistakes};
use crate::rules::{empty_glob, too_large, unknown_variable};
use crate::yaml::{Entry, Node, Text, Value};
use plan::disk::portable;
use plan::finding::Span;
use plan::glob::FileGlob;
use plan::limits::{INTERPOLATED_BYTES, SUITE_CASES};
use plan::text::{short, suggestion};
use std::collections::BTreeMap;
use std::path::Path;

pub const OPEN: &str = "${{";
const CLOSE: &str = "}}";

/// The inside of a text that is one expression and nothing else.
pub fn sole_expression(text: &str) -> Option<&str> {
    Some(text.trim().strip_prefix(OPEN)?.strip_suffix(CLOSE)?.trim())
        .filter(|inside| !inside.contains(CLOSE))
}

/// The suite's `env` with the overrides applied.
pub fn environment<'a>(
    declared: Option<Node<'a>>,
    overrides: &BTreeMap<String, String>,
) -> Node<'a> {
    let mut env = declared.unwrap_or(Node { span: Span::default(), value: Value::Map(Vec::new()) });
    if let Value::Map(entries) = &mut env.value {
        for entry in entries {
            if let (Some(given), Value::Scalar { text, .. }) =
                (overrides.get(&*entry.key), &mut entry.node.value)
            {
                *text = given.clone().into();
            }
        }
    }
    env
}

pub struct Variables<'n> {
    pub env: &'n Node<'n>,
    pub matrix: Option<&'n Node<'n>>,
}

impl Variables<'_> {
    /// Fills in every expression but those of steps. Returns whether there were any.
    pub fn fill(&self, node: &mut Node, found: &mut Mistakes) -> bool {
        let is_file_content = node.word("type") == Some("internal_file");
        let is_parameter = node.entry("value").is_some();
        let mut filled = false;
        match &mut node.value {
            Value::Scalar { text, quoted } if text.contains(OPEN) => {
                node.value = self
                    .filled(Text { text, quoted: *quoted, span: node.span })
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
                    let names_step = || {
                        node.text()
                            .and_then(|value| sole_expression(value.text))
                            .is_some_and(|inside| inside.starts_with("setup."))
                    };
                    let is_verbatim = match &**key {
                        "value" => is_file_content || is_parameter && names_step(),
                        "description" | "manual_precondition" => true,
                        key => key.starts_with(super::format::EXTENSION_PREFIX),
                    };
                    filled |= !is_verbatim && self.fill(node, found);
                }
            }
            _ => {}
        }
        filled
    }

    /// An error of `None` has been reported where the variable is declared.
    fn filled(&self, written: Text) -> Result<Value<'static>, Option<Box<Mistake>>> {
        // A whole value is as quoted as its variable, since YAML often forces quotes on `${{ }}`.
        if let Some(expression) = sole_expression(written.text) {
            let value = self.look_up(expression, written.span)?;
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
            text.extend([before, self.look_up(expression.trim(), written.span)?.text]);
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
            "env" => self.env,
            "matrix" => self
                .matrix
                .ok_or_else(|| unknown("only a case with a `matrix` can use its values".into()))?,
            "setup" => return Err(unknown(
                "a step's output must be the whole `value` of a parameter with `type: step_output`"
                    .into(),
            )),
            _ => {
                return Err(unknown(suggestion(
                    section,
                    ["env", "matrix", "setup"],
                    "start it with",
                )));
            }
        };
        let choices = |node: &Node, part: &str| match node.entries() {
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
            _ => node.text().or_else(|| node.field("path")).ok_or_else(|| {
                unknown(choices(node, "NAME").replace("declare it, or use", "add a dot and"))
            }),
        }
    }
}

/// The axes of one case. An ordinary case has none, and so one combination.
#[derive(Default)]
pub struct Matrix<'a> {
    span: Span,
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
        let Some(mut declared) = case.take("matrix") else {
            return Matrix { span: case.span, ..Matrix::default() };
        };
        let mut matrix = Matrix { span: declared.span, ..Matrix::default() };
        match &mut declared.value {
            Value::Map(axes) => matrix.axes = std::mem::take(axes),
            _ => matrix.is_broken = true,
        }
        for Entry { node, .. } in &mut matrix.axes {
            variables.fill(node, found);
            if let Some(pattern) = node.field("files") {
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

    pub fn combinations(&self) -> usize {
        self.axes.iter().fold(1, |product, axis| product.saturating_mul(axis.node.items().len()))
    }

    /// Turns a case into one combination of its matrix. Returns whether any value changed.
    pub fn instantiate(
        &self,
        case: &mut Node,
        combination: usize,
        env: &Node,
        found: &mut Mistakes,
    ) -> bool {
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
        let name = case.word("name").unwrap_or_default();
        let in_name = |axis: &str| {
            name.split(OPEN)
                .skip(1)
                .any(|rest| rest.trim_start().split(['.', ' ', '}']).take(2).eq(["matrix", axis]))
        };
        let labels: Vec<_> = chosen.iter().filter(|axis| !in_name(&axis.key)).map(label).collect();
        let chosen = Node {
            span: self.span,
            value: if self.is_broken { Value::Invalid } else { Value::Map(chosen) },
        };
        let matrix = (self.is_broken || !self.axes.is_empty()).then_some(&chosen);
        let filled = Variables { env, matrix }.fill(case, found);

        if let (false, Value::Map(entries)) = (labels.is_empty(), &mut case.value)
            && let Some(name) = entries.iter_mut().find(|entry| entry.key == "name")
            && let Value::Scalar { text, .. } = &mut name.node.value
        {
            name.node.value = match labels.into_iter().collect::<Option<Vec<_>>>() {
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

fn file_value(path: &Path, span: Span) -> Node<'static> {
    let part =
        |part: Option<&std::ffi::OsStr>| part.unwrap_or_default().to_string_lossy().into_owned();
    let fields = [
        ("path", portable(path)),
        ("name", part(path.file_name())),
        ("stem", part(path.file_stem())),
    ];
    let entry = |(key, text): (&'static str, String)| Entry {
        key: key.into(),
        key_span: span,
        node: Node { span, value: Value::Scalar { text: text.into(), quoted: true } },
    };
    Node { span, value: Value::Map(fields.map(entry).into()) }
}

/// Asked before anything is expanded.
pub fn too_many(matrices: &[Matrix]) -> Option<Mistake> {
    let mut total = 0usize;
    let last = matrices.iter().find(|matrix| {
        total = total.saturating_add(matrix.combinations());
        total > SUITE_CASES
    })?;
    let message =
        format!("with every `matrix` expanded, this suite has more than {SUITE_CASES} cases");
    Some(too_large::RULE.at(last.span, message, "use fewer values, or split the suite"))
}
