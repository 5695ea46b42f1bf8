//! The files of one suite, as its typed tree holds them.

use super::{Content, Files, Problem, Project, Role};
use crate::References;
use crate::yaml::Text;
use plan::Digest;
use std::path::PathBuf;

#[derive(Clone, Copy)]
pub struct Loader<'a> {
    pub files: &'a Files<'a>,
    pub project: &'a Project,
    pub references: References,
    /// For the checks of a `command` check, whose references are never written.
    pub protects_references: bool,
    /// The aliases of the suite's dictionary.
    pub dictionary: Option<Digest>,
}

pub struct File<'a> {
    /// `None` for content that stands in the suite.
    pub path: Option<Text<'a>>,
    pub role: Role,
    pub content: Result<Content, Problem>,
    /// Of a reference, whether or not it exists.
    pub real_path: Option<PathBuf>,
    /// It is a reference that need not exist, or that this run may write and so need not be sound.
    pub is_excused: bool,
}

impl Loader<'_> {
    pub fn load<'t>(&self, path: Text<'t>, role: Role) -> File<'t> {
        let content = match role {
            Role::Dictionary => self.files.load_dictionary(self.project, path.text),
            _ if self.protects_references => self.files.load(self.project, path.text, Role::Input),
            Role::Input | Role::Reference | Role::TextReference => {
                self.files.load(self.project, path.text, role)
            }
        };
        let is_reference = role.is_reference() && !self.protects_references;
        let is_excused = match (self.references, &content) {
            (References::Required, _) | (References::MayBeMissing, Ok(_)) => false,
            (_, Err(Problem::Missing(_))) => role.is_reference(),
            (References::ToBeWritten, Ok(_)) => is_reference,
            (_, Err(_)) => false,
        };
        let real_path =
            is_reference.then(|| self.files.resolve(self.project, path.text).ok()).flatten();
        File { path: Some(path), role, content, real_path, is_excused }
    }

    pub fn inline<'t>(&self, content: Text) -> File<'t> {
        let content = Ok(self.files.inline(content.text.as_bytes()));
        File { path: None, role: Role::Input, content, real_path: None, is_excused: false }
    }
}

impl File<'_> {
    pub fn digest(&self) -> Option<Digest> {
        self.content.as_ref().ok().map(|content| content.digest)
    }
}
