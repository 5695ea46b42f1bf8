//! Reads a `config_*.yaml` as leniently as QCrBox does.

use crate::mistake::{Mistakes, locate};
use crate::rules::invalid_spec;
use crate::yaml::{self, Node, Text};
use plan::Literal;
use plan::finding::Finding;
use plan::spec::{Command, Dtype, Implementation, Output, Parameter, Spec, ValidValues, pattern};
use plan::text::{short, suggestion};
use std::path::Path;

pub struct SpecFile {
    /// Known even of most files that cannot be read, so that their findings reach their suites.
    pub slug: Option<String>,
    pub spec: Option<Spec>,
    pub findings: Vec<Finding>,
}

const SET_KEYS: [&str; 2] = ["required_entry_sets", "optional_entry_sets"];
const DTYPES: [&str; 7] = [
    "str",
    "int",
    "float",
    "bool",
    "QCrBox.cif_data_file",
    "QCrBox.data_file",
    "QCrBox.output_cif",
];

pub fn read(path: &Path) -> SpecFile {
    let file = plan::disk::portable(path.strip_prefix(".").unwrap_or(path));
    let decoded = match yaml::read_text(path) {
        Ok(decoded) => decoded,
        Err(error) => {
            let message = format!("cannot read this spec: {}", crate::files::cause(&error));
            let findings = vec![invalid_spec::RULE.in_file(
                &file,
                message,
                "give the path of the application's config_*.yaml",
            )];
            return SpecFile { slug: None, spec: None, findings };
        }
    };
    let (spec, mistakes) = match yaml::parse(&decoded) {
        Ok(root) => {
            let mut reader = Reader { root: &root, found: Mistakes::new() };
            // With a misspelt key, the spec would blame the suite for its own mistake.
            let has_slip = super::keys::check(&root, "", &mut reader.found);
            (if has_slip { None } else { reader.spec() }, reader.found)
        }
        Err(mistake) => (None, vec![*mistake]),
    };
    let scanned = || {
        decoded
            .text
            .lines()
            .find_map(|line| line.strip_prefix("slug:")?.split_whitespace().next())
            .map(|slug| slug.trim_matches(['"', '\'']).into())
    };
    let slug = spec.as_ref().map(|spec| spec.slug.clone()).or_else(scanned);
    SpecFile { slug, spec, findings: locate(mistakes, &file, &decoded.text) }
}

struct Reader<'a> {
    root: &'a Node<'a>,
    found: Mistakes,
}

impl<'a> Reader<'a> {
    fn spec(&mut self) -> Option<Spec> {
        let (slug, version) = (
            self.required(self.root, "slug", "a spec"),
            self.required(self.root, "version", "a spec"),
        );
        let commands = self.each(self.root.list("commands"), Self::command);
        Some(Spec { slug: slug?.text.into(), version: version?.text.into(), commands: commands? })
    }

    fn command(&mut self, node: &'a Node<'a>) -> Option<Command> {
        let name = node
            .field("name")
            .or(node.field("callable_name"))
            .or_else(|| self.required(node, "name", "a command"));
        let kind = self.required(node, "implemented_as", "a command")?;
        let parameters = self.each(node.list("parameters"), Self::parameter);
        let outputs = self.each(node.list("outputs"), Self::output);
        let (name, parameters, outputs) = (name?, parameters?, outputs?);
        let implementation = match kind.text {
            "interactive_session" | "interactive" => Implementation::Interactive,
            "python_callable" => Implementation::Python {
                module: self.required(node, "import_path", "a `python_callable`")?.text.into(),
                function: node.word("callable_name").unwrap_or(name.text).into(),
            },
            "cli_command" => {
                let written = self.required(node, "call_pattern", "a `cli_command`")?;
                let names = parameters
                    .iter()
                    .map(|parameter| parameter.name.as_str())
                    .chain(outputs.iter().map(|output| output.name.as_str()));
                for (unknown, _) in pattern::placeholders(written.text)
                    .filter(|(used, _)| names.clone().all(|name| name != used))
                {
                    let message = format!(
                        "the `call_pattern` of `{name}` uses `{{{}}}`, which is not a parameter or an output",
                        short(&unknown)
                    );
                    self.report(
                        written,
                        message,
                        suggestion(&unknown, names.clone(), "write `{{` for a brace, or use"),
                    );
                }
                Implementation::Cli { pattern: written.text.into() }
            }
            other => {
                let help = suggestion(
                    other,
                    ["python_callable", "cli_command", "interactive_session"],
                    "write",
                );
                self.report(kind, format!("`implemented_as` cannot be `{kind}`"), help);
                return None;
            }
        };
        Some(Command { name: name.text.into(), implementation, parameters, outputs })
    }

    fn parameter(&mut self, node: &'a Node<'a>) -> Option<Parameter> {
        let (name, dtype) = (
            self.required(node, "name", "a parameter"),
            self.required(node, "dtype", "a parameter"),
        );
        let mut parameter = Parameter::new(name?.text, dtype?.text);
        if parameter.dtype == Dtype::Unknown {
            let dtype = dtype?;
            let message =
                format!("a suite cannot supply the dtype `{dtype}` of `{}`", parameter.name);
            self.report(
                dtype,
                message,
                suggestion(dtype.text, DTYPES, "QCrBox has taken these since late 2025:"),
            );
        }
        parameter.default = node
            .field("default_value")
            .filter(|default| default.quoted || default.text != "None")
            .map(|default| default.literal());
        parameter.converted = self.lists_entries(node);
        if let Some(valid) = node.get("valid_value") {
            let mut ends = valid.texts("numeric_range").map(|end| Literal::float(end.text));
            parameter.valid = ValidValues {
                range: ends.next().flatten().zip(ends.next().flatten()),
                choices: valid.texts("choices").map(|choice| choice.text.into()).collect(),
                regex: valid.word("regex").map(String::from),
            };
        }
        Some(parameter)
    }

    fn output(&mut self, node: &'a Node<'a>) -> Option<Output> {
        let (name, dtype) =
            (self.required(node, "name", "an output"), self.required(node, "dtype", "an output"));
        let (name, filename) = (name?, node.field("filename"));
        let output = Output::new(name.text, dtype?.text, filename.map(|filename| filename.text));
        if !output.filename.split('/').all(|part| part == "." || plan::disk::is_plain_name(part)) {
            let message =
                format!("the output `{}` leads out of the work folder", short(&output.filename));
            self.report(
                filename.unwrap_or(name),
                message,
                "write a relative `filename` without `..`".into(),
            );
        }
        Some(Output {
            required: node.flag("required_output") != Some(false),
            converted: self.lists_entries(node),
            ..output
        })
    }

    /// Also reports the entry sets that it names and the spec does not define.
    fn lists_entries(&mut self, node: &'a Node<'a>) -> bool {
        let defined = self.root.list("cif_entry_sets").iter().filter_map(|set| set.word("name"));
        for set in SET_KEYS
            .iter()
            .flat_map(|key| node.texts(key))
            .filter(|set| defined.clone().all(|name| name != set.text))
        {
            let help = suggestion(
                set.text,
                defined.clone(),
                "define it under `cif_entry_sets`, which has",
            );
            self.report(set, format!("the entry set `{set}` is not defined"), help);
        }
        ["required_entries", "optional_entries"]
            .iter()
            .chain(&SET_KEYS)
            .any(|key| !node.list(key).is_empty())
    }

    /// Reads them all, also after one has failed.
    fn each<T>(
        &mut self,
        nodes: &'a [Node<'a>],
        read: fn(&mut Self, &'a Node<'a>) -> Option<T>,
    ) -> Option<Vec<T>> {
        nodes.iter().map(|node| read(self, node)).collect::<Vec<_>>().into_iter().collect()
    }

    fn required(&mut self, node: &'a Node<'a>, key: &str, noun: &str) -> Option<Text<'a>> {
        let field = node.field(key);
        // A key of one word, such as `import`, is usually the start of the right one.
        let is_stub =
            |other: &Text| other.text.len() > 3 && key.starts_with(other.text) && other.text != key;
        if let (None, Some(stub)) =
            (field, node.entries().iter().map(|entry| entry.key_text()).find(is_stub))
        {
            self.report(
                stub,
                format!("unknown key `{stub}` in a spec"),
                format!("did you mean `{key}`?"),
            );
        } else if field.is_none() {
            self.found.push(invalid_spec::RULE.at(
                node.span,
                format!("{noun} needs `{key}`"),
                format!("add `{key}:` with its value"),
            ));
        }
        field
    }

    fn report(&mut self, at: Text, message: String, help: String) {
        self.found.push(invalid_spec::RULE.at(at.span, message, help));
    }
}
