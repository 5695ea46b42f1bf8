//! The canonical encoding of an action: what its digest, its cache key and the answer to "why did
//! this run?" are all made from.

use crate::model::{Action, Digest, Source, Value};
use serde::{Deserialize, Serialize};
use std::fmt::{Display, Write};

/// Labelled ingredients, each field preceded by its length. Changing this changes every digest.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recipe(String);

impl Recipe {
    /// The label of the ingredient that identifies the system under test.
    pub const BUILD: &str = "build";

    /// `content` gives the bytes that a file stands for, where they are known.
    pub fn of(action: &Action, content: impl Fn(&Source) -> Option<Digest>) -> Self {
        let mut recipe = Recipe(String::with_capacity(512));
        match action.system.application() {
            Some((slug, version)) => recipe.add("application", slug).add("version", version),
            None => recipe.add("system", "SBML"),
        };
        recipe.add("command", &action.command);
        for (name, value) in &action.arguments {
            let Value::File { filename, source } = value else {
                recipe.add(&format!("argument `{name}`"), value);
                continue;
            };
            recipe.add(&format!("file name of `{name}`"), filename);
            let label = format!("input `{name}`");
            match (&content(source), source) {
                (Some(digest), _) | (None, Source::Blob(digest)) => recipe.add(&label, digest),
                (None, Source::Output { action, name: None }) => {
                    recipe.add(&label, format_args!("{action}/"))
                }
                (None, Source::Output { action, name: Some(output) }) => {
                    recipe.add(&label, format_args!("{action}:{output}"))
                }
            };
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

    fn ingredients(&self) -> impl Iterator<Item = (&str, &str)> {
        let mut rest = self.0.as_str();
        let mut field = move || {
            let (length, tail) = rest.split_once(':')?;
            let (field, tail) = tail.split_at_checked(length.parse().ok()?)?;
            rest = tail;
            Some(field)
        };
        std::iter::from_fn(move || Some((field()?, field()?)))
    }

    /// What differs from an earlier recipe, in words.
    pub fn changes_since(&self, earlier: &Recipe) -> Vec<String> {
        let mut changes = Vec::new();
        for (label, now) in self.ingredients() {
            match earlier.ingredients().find(|(other, _)| *other == label) {
                Some((_, before)) if before == now => {}
                _ if label == Self::BUILD => changes.push("application rebuilt".into()),
                None => changes.push(format!("{label} added")),
                Some(_) if label.starts_with("input") => changes.push(format!("{label} changed")),
                Some((_, before)) => {
                    let short = crate::text::short;
                    changes.push(format!(
                        "{label} changed from {} to {}",
                        short(before),
                        short(now)
                    ));
                }
            }
        }
        let gone = earlier
            .ingredients()
            .filter(|(label, _)| self.ingredients().all(|(other, _)| other != *label));
        changes.extend(gone.map(|(label, _)| format!("{label} removed")));
        changes
    }
}
