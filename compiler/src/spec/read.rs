//! Reads a `config_*.yaml`, and refuses what a container would refuse.

use super::keys::*;
use crate::mistake::{Mistakes, locate};
use crate::rules::invalid_spec;
use crate::yaml::{self, Node, Text};
use plan::Literal;
use plan::finding::Finding;
use plan::spec::{
    Command, Dtype, Implementation, Output, Parameter, SessionStep, Spec, ValidValues, pattern,
};
use plan::text::{short, suggestion};
use std::path::Path;

pub struct SpecFile {
    /// Known even of most files that cannot be read, so that their findings reach their suites.
    pub slug: Option<String>,
    pub spec: Option<Spec>,
    pub findings: Vec<Finding>,
}

pub fn read(path: &Path) -> SpecFile {
    let file = plan::disk::portable(path.strip_prefix(".").unwrap_or(path));
    let decoded = match yaml::read_text(path) {
        Ok(decoded) => decoded,
        Err(error) => {
            let message = format!("cannot read this spec: {}", crate::files::cause(&error));
            let help = "give the path of the application's config_*.yaml";
            let findings = vec![invalid_spec::RULE.in_file(&file, message, help)];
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
    let slug = spec.as_ref().map(|spec| spec.slug.clone()).or_else(|| scan_slug(&decoded.text));
    SpecFile { slug, spec, findings: locate(mistakes, &file, &decoded.text) }
}

fn scan_slug(text: &str) -> Option<String> {
    let value = text.lines().find_map(|line| line.strip_prefix(SLUG)?.strip_prefix(':'))?;
    Some(value.split_whitespace().next()?.trim_matches(['"', '\'']).into())
}

/// Whether QCrBox's reader, which follows YAML 1.1, takes an unquoted scalar for a number.
fn reads_as_number(scalar: Text) -> bool {
    const NUMBER: &str = r"^[-+]?(0[0-7_]*|[1-9][0-9_]*|0x[0-9a-fA-F_]+|([0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)([eE][-+][0-9]+)?)$";
    let number = plan::text::regex(NUMBER).expect("it is valid");
    !scalar.quoted && number.is_match(scalar.text.as_bytes())
}

struct Reader<'a> {
    root: &'a Node<'a>,
    found: Mistakes,
}

impl<'a> Reader<'a> {
    fn spec(&mut self) -> Option<Spec> {
        let slug = self.required(self.root, SLUG, "a spec");
        let version = self.required(self.root, VERSION, "a spec");
        // Most specs quote it, and then need no pattern compiled.
        if let Some(version) = version.filter(|version| !version.quoted)
            && reads_as_number(version)
        {
            let message =
                format!("YAML reads the version {version} as a number, which QCrBox refuses");
            self.report(version, message, format!("write `{VERSION}: \"{version}\"`"));
        }
        let nodes = self.root.list(COMMANDS);
        self.refuse_repeats(nodes.iter(), "commands of this spec");
        let commands = self.each(nodes, Self::command)?;
        let mut spec = Spec { slug: slug?.text.into(), version: version?.text.into(), commands };
        if spec.is_latest_generation() {
            let sessions = nodes.iter().zip(&spec.commands);
            let steps: Vec<_> =
                sessions.flat_map(|(node, session)| self.steps(node, session)).collect();
            spec.commands.extend(steps);
        }
        Some(spec)
    }

    fn command(&mut self, node: &'a Node<'a>) -> Option<Command> {
        let name = (node.field(NAME).or(node.field(CALLABLE_NAME)))
            .or_else(|| self.required(node, NAME, "a command"));
        let parameters = self.each(node.list(PARAMETERS), Self::parameter);
        let outputs = self.each(node.list(OUTPUTS), Self::output);
        let declared = node.list(PARAMETERS).iter().chain(node.list(OUTPUTS));
        self.refuse_repeats(declared, "parameters or outputs of this command");
        self.refuse_second_output_cif(node.list(OUTPUTS));
        let mut command = Command {
            name: name?.text.into(),
            implementation: Implementation::Hidden,
            parameters: parameters?,
            outputs: outputs?,
        };
        command.implementation = self.implementation(node, &command)?;
        Some(command)
    }

    /// The commands that QCrBox makes of the steps before and after an interactive session.
    fn steps(&mut self, node: &'a Node<'a>, session: &Command) -> Vec<Command> {
        let step = |step: SessionStep| {
            let node = node.get(LIFECYCLE)?.get(step.key())?;
            let is_used = |name: &str| node.texts(USED_PARAMETERS).any(|used| used.text == name);
            let mut command = Command { name: step.command_name(), ..session.clone() };
            command.parameters.retain(|parameter| is_used(&parameter.name));
            command.outputs.retain(|output| is_used(&output.name));
            command.implementation = self.implementation(node, &command)?;
            Some(command)
        };
        [SessionStep::Prepare, SessionStep::Finalise].into_iter().filter_map(step).collect()
    }

    fn implementation(&mut self, node: &'a Node<'a>, command: &Command) -> Option<Implementation> {
        let kind = self.required(node, IMPLEMENTED_AS, "a command")?;
        match kind.text {
            INTERACTIVE_SESSION | "interactive" => Some(Implementation::Interactive),
            PYTHON_CALLABLE => self.python_callable(node),
            CLI_COMMAND => self.cli_command(node, command),
            other => {
                let help =
                    suggestion(other, [PYTHON_CALLABLE, CLI_COMMAND, INTERACTIVE_SESSION], "write");
                self.report(kind, format!("`{IMPLEMENTED_AS}` cannot be `{kind}`"), help);
                None
            }
        }
    }

    fn python_callable(&mut self, node: &'a Node<'a>) -> Option<Implementation> {
        let noun = format!("a `{PYTHON_CALLABLE}`");
        let module = self.required(node, IMPORT_PATH, &noun)?;
        let function = (node.field(CALLABLE_NAME).or(node.field(NAME)))
            .or_else(|| self.required(node, CALLABLE_NAME, &noun))?;
        if function.text.contains('.') {
            let message = format!("the function name `{function}` has a dot, which QCrBox refuses");
            let help = format!(
                "put the module in `{IMPORT_PATH}`, and a plain function's name in `{CALLABLE_NAME}`"
            );
            self.report(function, message, help);
        }
        Some(Implementation::Python { module: module.text.into(), function: function.text.into() })
    }

    fn cli_command(&mut self, node: &'a Node<'a>, command: &Command) -> Option<Implementation> {
        let written = self.required(node, CALL_PATTERN, &format!("a `{CLI_COMMAND}`"))?;
        let subject = format!("the `{CALL_PATTERN}` of `{}`", short(&command.name));
        let Ok(pieces) = pattern::parse(written.text) else {
            let help = "write `{{` or `}}` for a brace itself".into();
            self.report(written, format!("{subject} has a brace without its partner"), help);
            return None;
        };
        let parameters = command.parameters.iter().map(|parameter| parameter.name.as_str());
        let names = parameters.chain(command.outputs.iter().map(|output| output.name.as_str()));
        for used in pattern::placeholders(&pieces).flat_map(pattern::Placeholder::names) {
            if names.clone().all(|name| name != used) {
                let message = format!(
                    "{subject} uses `{{{}}}`, which is not a parameter or an output",
                    short(used)
                );
                self.report(
                    written,
                    message,
                    suggestion(used, names.clone(), "write `{{` for a brace, or use"),
                );
            }
        }
        Some(Implementation::Cli { pieces })
    }

    fn parameter(&mut self, node: &'a Node<'a>) -> Option<Parameter> {
        let name = self.required(node, NAME, "a parameter");
        let dtype = self.required(node, DTYPE, "a parameter");
        let (name, dtype) = (name?, dtype?);
        let mut parameter = Parameter::new(name.text, dtype.text);
        if parameter.dtype == Dtype::Unknown {
            let message = format!("a suite cannot supply the dtype `{dtype}` of `{name}`");
            let help =
                suggestion(dtype.text, Dtype::names(), "QCrBox has taken these since late 2025:");
            self.report(dtype, message, help);
        }
        if let (Some(false), Some(flag)) = (node.flag(REQUIRED), node.field(REQUIRED)) {
            let message = format!("`{name}` is optional, but QCrBox requires every parameter");
            self.report(flag, message, format!("remove `{REQUIRED}: {flag}`"));
        }
        let default =
            node.field(DEFAULT_VALUE).filter(|value| value.quoted || value.text != "None");
        parameter.default = default.map(|value| value.literal());
        parameter.converted = self.lists_entries(node);
        if let Some(valid) = node.get(VALID_VALUE) {
            let mut ends = valid.texts(NUMERIC_RANGE).map(|end| Literal::float(end.text));
            parameter.valid = ValidValues {
                range: ends.next().flatten().zip(ends.next().flatten()),
                choices: valid.texts(CHOICES).map(|choice| choice.text.into()).collect(),
                regex: valid.word(REGEX).map(String::from),
            };
        }
        Some(parameter)
    }

    fn output(&mut self, node: &'a Node<'a>) -> Option<Output> {
        let name = self.required(node, NAME, "an output");
        let dtype = self.required(node, DTYPE, "an output");
        let (name, dtype, filename) = (name?, dtype?, node.field(FILENAME));
        if Output::dtypes().all(|known| known != dtype.text) {
            let help = suggestion(dtype.text, Output::dtypes(), "write");
            self.report(dtype, format!("an output cannot have the dtype `{dtype}`"), help);
        }
        let output = Output::new(name.text, dtype.text, filename.map(|filename| filename.text));
        if !output.filename.split('/').all(|part| part == "." || plan::disk::is_plain_name(part)) {
            let message =
                format!("the output `{}` leads out of the work folder", short(&output.filename));
            let help = format!("write a relative `{FILENAME}` without `..`");
            self.report(filename.unwrap_or(name), message, help);
        }
        let required = node.flag(REQUIRED_OUTPUT) != Some(false);
        Some(Output { required, converted: self.lists_entries(node), ..output })
    }

    fn refuse_second_output_cif(&mut self, outputs: &'a [Node<'a>]) {
        let dtypes = outputs.iter().filter_map(|output| output.field(DTYPE));
        let mut main = dtypes.filter(|dtype| dtype.text == Output::MAIN_DTYPE);
        if let (Some(first), Some(second)) = (main.next(), main.next()) {
            let message = format!("a command can have only one `{second}`");
            let help =
                "make the other a `QCrBox.output_interactive_structure` or a `QCrBox.output_text`";
            self.found.push(invalid_spec::RULE.at(second.span, message, help).first_at(first.span));
        }
    }

    fn refuse_repeats(&mut self, nodes: impl Iterator<Item = &'a Node<'a>> + Clone, what: &str) {
        for repeat in yaml::repeats(nodes.filter_map(|node| node.field(NAME))) {
            let message = format!("two {what} are named `{}`", repeat.again);
            let mistake = invalid_spec::RULE.at(repeat.again.span, message, "rename one of them");
            self.found.push(mistake.first_at(repeat.first));
        }
    }

    /// Also reports the entry sets that it names and the spec does not define.
    fn lists_entries(&mut self, node: &'a Node<'a>) -> bool {
        let defined = self.root.list(ENTRY_SETS).iter().filter_map(|set| set.word(NAME));
        for set in node.texts(REQUIRED_SETS).chain(node.texts(OPTIONAL_SETS)) {
            if defined.clone().all(|name| name != set.text) {
                let lead = format!("define it under `{ENTRY_SETS}`, which has");
                let help = suggestion(set.text, defined.clone(), &lead);
                self.report(set, format!("the entry set `{set}` is not defined"), help);
            }
        }
        ENTRY_LISTS.iter().any(|key| !node.list(key).is_empty())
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
        if let Some(field) = node.field(key) {
            return Some(field);
        }
        // A key of one word, such as `import`, is usually the start of the right one.
        let is_stub =
            |other: &Text| other.text.len() > 3 && key.starts_with(other.text) && other.text != key;
        match node.entries().iter().map(|entry| entry.key_text()).find(is_stub) {
            Some(stub) => self.report(
                stub,
                format!("unknown key `{stub}` in a spec"),
                format!("did you mean `{key}`?"),
            ),
            None => {
                let (message, help) =
                    (format!("{noun} needs `{key}`"), format!("add `{key}:` with its value"));
                self.found.push(invalid_spec::RULE.at(node.span, message, help));
            }
        }
        None
    }

    fn report(&mut self, at: Text, message: String, help: String) {
        self.found.push(invalid_spec::RULE.at(at.span, message, help));
    }
}
