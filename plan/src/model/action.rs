//! One run of one command.

use super::{Digest, Literal};
use crate::Recipe;
use serde::{Deserialize, Serialize};
use std::fmt;

/// What is under test.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum System {
    Application {
        slug: String,
        version: String,
    },
    /// Whichever simulator the test machine is given.
    Sbml,
}

impl System {
    pub fn application(&self) -> Option<(&str, &str)> {
        match self {
            System::Application { slug, version } => Some((slug, version)),
            System::Sbml => None,
        }
    }
}

impl fmt::Display for System {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            System::Application { slug, version } => write!(f, "{slug} {version}"),
            System::Sbml => f.write_str("the SBML simulator"),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Action {
    pub system: System,
    pub command: String,
    /// Plain values sorted by name, and then files in the suite's order. That order counts,
    /// because QCrBox merges the output into the first CIF.
    pub arguments: Arguments,
}

pub type Arguments = Vec<(String, Value)>;

impl Action {
    /// What the name of an argument starts with that is no parameter.
    pub const IN_FOLDER: &str = "./";

    pub fn new(system: System, command: String, mut arguments: Arguments) -> Self {
        arguments.sort_by(|(a, first), (b, second)| match (first.is_file(), second.is_file()) {
            (false, false) => a.cmp(b),
            (first, second) => first.cmp(&second),
        });
        Action { system, command, arguments }
    }

    pub fn argument(&self, name: &str) -> Option<&Value> {
        self.arguments.iter().find(|(own, _)| own == name).map(|(_, value)| value)
    }

    /// Without the files that it merely finds in its folder.
    pub fn named_arguments(&self) -> impl Iterator<Item = &(String, Value)> {
        self.arguments.iter().filter(|(name, _)| !name.starts_with(Action::IN_FOLDER))
    }

    pub fn recipe(&self) -> Recipe {
        Recipe::of(self, |_| None)
    }

    pub fn digest(&self) -> Digest {
        self.recipe().digest()
    }

    /// Each file argument's file name and source.
    pub fn files(&self) -> impl Iterator<Item = (&str, &Source)> {
        self.arguments.iter().filter_map(|(_, value)| match value {
            Value::File { filename, source } => Some((filename.as_str(), source)),
            _ => None,
        })
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Value {
    Str(String),
    Int(i64),
    Float(f64),
    Bool(bool),
    /// Written without `type`: the command's own type decides, when it is known.
    Untyped(Literal),
    File {
        filename: String,
        source: Source,
    },
}

impl Value {
    pub fn is_file(&self) -> bool {
        matches!(self, Value::File { .. })
    }

    /// A file is its name.
    pub fn to_json(&self) -> serde_json::Value {
        match self {
            Value::Int(number) => (*number).into(),
            Value::Float(number) => (*number).into(),
            Value::Bool(flag) => (*flag).into(),
            Value::Str(text)
            | Value::Untyped(Literal { text, .. })
            | Value::File { filename: text, .. } => text.as_str().into(),
        }
    }

    /// Text that can be nothing else is a `Str`, so that writing `type: str` changes no action.
    pub fn untyped(literal: Literal) -> Self {
        let text = &literal.text;
        if Literal::int(text).is_some()
            || Literal::float(text).is_some()
            || Literal::bool(text).is_some()
        {
            Value::Untyped(literal)
        } else {
            Value::Str(literal.text)
        }
    }
}

/// Different values look different, so that a message can show a change.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::Str(text) => write!(f, "\"{text}\""),
            Value::Int(number) => write!(f, "{number}"),
            Value::Float(number) if number.fract() == 0.0 => write!(f, "{number}.0"),
            Value::Float(number) => write!(f, "{number}"),
            Value::Bool(flag) => write!(f, "{flag}"),
            Value::Untyped(Literal { text, quoted: true }) => write!(f, "'{text}'"),
            Value::Untyped(Literal { text, quoted: false }) => write!(f, "`{text}`"),
            Value::File { filename, .. } => write!(f, "the file {filename}"),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    Blob(Digest),
    /// An output of another action: the named one, or else the main one.
    Output {
        action: Digest,
        name: Option<String>,
    },
}
