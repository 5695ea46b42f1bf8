//! The canonical encoding of an action: what its digest, its cache key and the answer to "why did
//! this run?" are all made from.

use crate::model::{Action, Digest, Literal, Source, System, Value};
use crate::text::short;
use serde::{Deserialize, Serialize};
use std::fmt::{Display, Write};

/// Ingredients, each as the letter of its kind, its name and its value. The last two are preceded
/// by their lengths. No wording goes into it, so messages can change and keys stay.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recipe(String);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
enum Kind {
    Application = b'A',
    Version = b'V',
    Command = b'C',
    /// Its value starts with a letter for its type.
    Argument = b'P',
    FileName = b'N',
    Input = b'I',
    Setting = b'S',
    Build = b'B',
}

#[derive(Clone, Copy)]
struct Ingredient<'a> {
    kind: Kind,
    name: &'a str,
    value: &'a str,
}

impl Recipe {
    /// `content` gives the bytes that a file stands for, where they are known.
    pub fn of(action: &Action, content: impl Fn(&Source) -> Option<Digest>) -> Self {
        let mut recipe = Recipe(String::with_capacity(320));
        match &action.system {
            System::Application { slug, version } => {
                recipe.add(Kind::Application, "", slug);
                recipe.add(Kind::Version, "", version);
            }
            System::Sbml => {}
        }
        recipe.add(Kind::Command, "", &action.command);
        for (name, value) in &action.arguments {
            let typed = match value {
                Value::Str(text) => format!("s{text}"),
                Value::Int(number) => format!("i{number}"),
                Value::Float(number) => format!("f{:016x}", number.to_bits()),
                Value::Bool(flag) => format!("b{flag}"),
                Value::Untyped(Literal { text, quoted: true }) => format!("q{text}"),
                Value::Untyped(Literal { text, quoted: false }) => format!("u{text}"),
                Value::File { filename, source } => {
                    recipe.add_file(name, filename, source, content(source));
                    continue;
                }
            };
            recipe.add(Kind::Argument, name, &typed);
        }
        recipe
    }

    fn add_file(&mut self, name: &str, filename: &str, source: &Source, content: Option<Digest>) {
        self.add(Kind::FileName, name, filename);
        match (&content, source) {
            (Some(digest), _) | (None, Source::Blob(digest)) => self.add_input(name, *digest),
            (None, Source::Output { action, name: None }) => {
                self.add(Kind::Input, name, &format!("{action}/"))
            }
            (None, Source::Output { action, name: Some(output) }) => {
                self.add(Kind::Input, name, &format!("{action}:{output}"))
            }
        }
    }

    pub fn add_input(&mut self, name: &str, content: Digest) {
        self.add(Kind::Input, name, &content.to_hex());
    }

    /// Something that the test machine decides, such as a seed.
    pub fn add_setting(&mut self, name: &str, value: impl Display) {
        self.add(Kind::Setting, name, &value.to_string());
    }

    /// With the build of the system under test, its digest is a cache key.
    pub fn with_build(&self, build: Digest) -> Recipe {
        let mut recipe = self.clone();
        recipe.add(Kind::Build, "", &build.to_hex());
        recipe
    }

    fn add(&mut self, kind: Kind, name: &str, value: &str) {
        let letter = char::from(kind as u8);
        write!(self.0, "{letter}{}:{name}{}:{value}", name.len(), value.len())
            .expect("strings grow");
    }

    pub fn digest(&self) -> Digest {
        Digest::of(self.0.as_bytes())
    }

    fn ingredients(&self) -> Vec<Ingredient<'_>> {
        fn field(text: &str) -> Option<(&str, &str)> {
            let (length, rest) = text.split_once(':')?;
            rest.split_at_checked(length.parse().ok()?)
        }
        let mut rest = self.0.as_str();
        let next = || {
            let kind =
                Kind::ALL.into_iter().find(|kind| rest.starts_with(char::from(*kind as u8)))?;
            let (name, after_name) = field(&rest[1..])?;
            let (value, after_value) = field(after_name)?;
            rest = after_value;
            Some(Ingredient { kind, name, value })
        };
        std::iter::from_fn(next).collect()
    }

    /// What differs from an earlier recipe, in words.
    pub fn changes_since(&self, earlier: &Recipe) -> Vec<String> {
        let (now, before) = (self.ingredients(), earlier.ingredients());
        let mut changes = Vec::new();
        for ingredient in &now {
            let label = ingredient.label();
            match (ingredient.among(&before), ingredient.kind) {
                (Some(old), _) if old.value == ingredient.value => {}
                (_, Kind::Build) => changes.push("application rebuilt".into()),
                (None, _) => changes.push(format!("{label} added")),
                (Some(_), Kind::Input) => changes.push(format!("{label} changed")),
                (Some(old), _) => changes.push(format!(
                    "{label} changed from {} to {}",
                    old.shown(),
                    ingredient.shown()
                )),
            }
        }
        let gone = before.iter().filter(|old| old.among(&now).is_none());
        changes.extend(gone.map(|old| format!("{} removed", old.label())));
        if changes.is_empty() && self != earlier {
            changes.push("the order of its files changed".into());
        }
        changes
    }
}

impl Kind {
    const ALL: [Kind; 8] = [
        Kind::Application,
        Kind::Version,
        Kind::Command,
        Kind::Argument,
        Kind::FileName,
        Kind::Input,
        Kind::Setting,
        Kind::Build,
    ];
}

impl Ingredient<'_> {
    fn among<'b>(&self, others: &[Ingredient<'b>]) -> Option<Ingredient<'b>> {
        others.iter().copied().find(|other| (other.kind, other.name) == (self.kind, self.name))
    }

    fn label(&self) -> String {
        let name = self.name;
        match self.kind {
            Kind::Application => "application".into(),
            Kind::Version => "version".into(),
            Kind::Command => "command".into(),
            Kind::Argument => format!("argument `{name}`"),
            Kind::FileName => format!("file name of `{name}`"),
            Kind::Input => format!("input `{name}`"),
            Kind::Setting => name.into(),
            Kind::Build => "build".into(),
        }
    }

    fn shown(&self) -> String {
        let typed = self.value.split_at_checked(1).filter(|_| self.kind == Kind::Argument);
        let text = match typed {
            Some(("s", text)) => Value::Str(text.into()).to_string(),
            Some(("f", bits)) => {
                Value::Float(f64::from_bits(u64::from_str_radix(bits, 16).unwrap_or(0))).to_string()
            }
            Some((letter @ ("q" | "u"), text)) => {
                Value::Untyped(Literal { text: text.into(), quoted: letter == "q" }).to_string()
            }
            Some((_, text)) => text.into(),
            None => self.value.into(),
        };
        short(&text).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(content: u8) -> Value {
        Value::File { filename: "a.cif".into(), source: Source::Blob(Digest([content; 32])) }
    }

    fn recipe(arguments: &[(&str, Value)]) -> Recipe {
        let system = System::Application { slug: "demo".into(), version: "1".into() };
        let arguments = arguments.iter().map(|(name, value)| ((*name).into(), value.clone()));
        Action::new(system, "refine".into(), arguments.collect()).recipe()
    }

    /// If this fails, every stored plan and result has lost its name.
    #[test]
    fn the_encoding_is_pinned() {
        let step = Source::Output { action: Digest([2; 32]), name: Some("log".into()) };
        let mut recipe = recipe(&[
            ("z", file(1)),
            ("y", Value::File { filename: "b.txt".into(), source: step }),
            ("a", Value::Str("é".into())),
            ("b", Value::Int(-5)),
            ("c", Value::Float(0.5)),
            ("d", Value::Bool(true)),
            ("e", Value::Untyped(Literal { text: "1.0".into(), quoted: true })),
            ("f", Value::Untyped(Literal { text: "1.0".into(), quoted: false })),
        ]);
        recipe.add_setting("seed", 1);
        let recipe = recipe.with_build(Digest([3; 32]));
        let [input, step, build] = ["01", "02", "03"].map(|byte| byte.repeat(32));
        let expected = format!(
            "A0:4:demoV0:1:1C0:6:refineP1:a3:séP1:b3:i-5P1:c17:f3fe0000000000000P1:d5:btrue\
             P1:e4:q1.0P1:f4:u1.0N1:z5:a.cifI1:z64:{input}N1:y5:b.txtI1:y68:{step}:logS4:seed1:1B0:64:{build}"
        );
        assert_eq!(recipe.0, expected);
        assert_eq!(recipe.digest().short(), "3706bbaf701e");
    }

    #[test]
    fn the_order_of_files_counts_and_that_of_other_arguments_does_not() {
        let (a, b, n, m) =
            (("a", file(1)), ("b", file(2)), ("n", Value::Int(1)), ("m", Value::Int(2)));
        let first = recipe(&[a.clone(), n.clone(), b.clone(), m.clone()]);
        assert_eq!(first, recipe(&[m.clone(), n.clone(), a.clone(), b.clone()]));
        assert_eq!(recipe(&[b, a, n, m]).changes_since(&first), ["the order of its files changed"]);
    }

    #[test]
    fn changes_are_put_into_words() {
        let before = recipe(&[("a", file(1)), ("gone", Value::Int(1)), ("x", Value::Float(2.0))]);
        let now =
            recipe(&[("a", file(2)), ("x", Value::Str("2".into()))]).with_build(Digest([0; 32]));
        let expected = [
            "argument `x` changed from 2.0 to \"2\"",
            "input `a` changed",
            "application rebuilt",
            "argument `gone` removed",
        ];
        assert_eq!(now.changes_since(&before), expected);
    }
}
