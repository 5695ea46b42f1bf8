//! Frozen: the encoding that format 1 hashes, for its action digests and its cache keys.

use crate::model::{Action, Digest, Literal, Source, System, Value};
use std::fmt::{Display, Write};

#[derive(Default)]
pub struct Recipe(String);

impl Recipe {
    /// `content` gives the bytes that a file stands for, where they are known.
    pub fn of(action: &Action, content: impl Fn(&Source) -> Option<Digest>) -> Self {
        let mut recipe = Recipe::default();
        match &action.system {
            System::Application { slug, version } => {
                recipe.add("application", slug).add("version", version)
            }
            System::Sbml => recipe.add("system", "SBML"),
        };
        recipe.add("command", &action.command);
        let mut arguments: Vec<_> = action.arguments.iter().collect();
        arguments.sort_by_key(|(name, _)| name);
        for (name, value) in arguments {
            let text = match value {
                Value::Str(text) => format!("\"{text}\""),
                Value::Int(number) => number.to_string(),
                Value::Float(number) if number.fract() == 0.0 => format!("{number}.0"),
                Value::Float(number) => number.to_string(),
                Value::Bool(flag) => flag.to_string(),
                Value::Untyped(Literal { text, quoted: true }) => format!("'{text}'"),
                Value::Untyped(Literal { text, quoted: false }) => format!("`{text}`"),
                Value::File { filename, source } => {
                    let content = match (&content(source), source) {
                        (Some(digest), _) | (None, Source::Blob(digest)) => digest.to_string(),
                        (None, Source::Output { action, name: None }) => format!("{action}/"),
                        (None, Source::Output { action, name: Some(name) }) => {
                            format!("{action}:{name}")
                        }
                    };
                    recipe.add(&format!("file name of `{name}`"), filename);
                    recipe.add(&format!("input `{name}`"), content);
                    continue;
                }
            };
            recipe.add(&format!("argument `{name}`"), text);
        }
        recipe
    }

    pub fn add(&mut self, label: &str, value: impl Display) -> &mut Self {
        let value = value.to_string();
        write!(self.0, "{}:{label}{}:{value}", label.len(), value.len()).expect("strings grow");
        self
    }

    pub fn digest(&self) -> Digest {
        Digest::of(self.0.as_bytes())
    }
}
