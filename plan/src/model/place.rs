//! Where a check looks, and what it compares with.

use super::Digest;
use serde::{Deserialize, Serialize};
use std::fmt;

/// By default the main output, and of a CIF the first block that has the name.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub output: Option<String>,
    pub block: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Notation {
    #[default]
    Exact,
    /// With the blob that holds the aliases of the suite's dictionary.
    Any { dictionary: Option<Digest> },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Reference {
    File {
        /// As the suite spells it.
        path: String,
        /// `None` if there is no such file.
        content: Option<Digest>,
    },
    /// A file parameter of the case's command.
    Input(String),
    Step {
        id: String,
        output: Option<String>,
    },
}

impl Reference {
    pub fn content(&self) -> Option<Digest> {
        match self {
            Reference::File { content, .. } => *content,
            Reference::Input(_) | Reference::Step { .. } => None,
        }
    }

    /// The name that it has among the arguments of the action that is checked.
    pub fn argument(&self) -> Option<String> {
        match self {
            Reference::File { .. } => None,
            Reference::Input(name) => Some(name.clone()),
            Reference::Step { .. } => Some(self.to_string()),
        }
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Reference::File { path, .. } => f.write_str(path),
            Reference::Input(name) => write!(f, "the input `{name}`"),
            Reference::Step { id, output: None } => write!(f, "the output of the step `{id}`"),
            Reference::Step { id, output: Some(name) } => {
                write!(f, "the output `{name}` of the step `{id}`")
            }
        }
    }
}
