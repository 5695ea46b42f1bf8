//! A mistake in a suite, and the formats that it can be printed in.

mod excerpt;
pub mod github;
mod sarif;

pub use excerpt::{Excerpt, SourceText, Span};
pub use sarif::{SarifRule, sarif};

use crate::text::{printable, printable_lines};
use annotate_snippets::{Group, Level, Origin, Renderer};
use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

/// Serialises as `validate --format json` prints it.
#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub message: String,
    pub help: String,
    #[serde(skip)]
    pub excerpt: Option<Excerpt>,
    /// Another place in the same file, such as the first of two, and what to say of it.
    #[serde(skip)]
    pub related: Option<(Excerpt, &'static str)>,
}

impl Severity {
    pub fn word(self) -> &'static str {
        match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
        }
    }
}

impl Finding {
    /// With terminal colours, for a stream that strips them where they are not wanted.
    pub fn render(&self) -> String {
        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let file = printable(&self.file);
        let mut group =
            Group::with_title(level.primary_title(printable(&self.message)).id(self.rule));
        group = match &self.excerpt {
            Some(excerpt) => group.element(excerpt.snippet(&file, None)),
            None => group.element(Origin::path(&*file)),
        };
        if let Some((excerpt, label)) = &self.related {
            group = group.element(excerpt.snippet(&file, Some(label)));
        }
        Renderer::styled()
            .render(&[group.element(Level::HELP.message(printable_lines(&self.help)))])
    }

    pub fn annotation(&self) -> github::Annotation {
        github::Annotation {
            severity: self.severity,
            file: Some(self.repository_path()),
            position: Some((self.line, self.column)),
            title: self.rule.into(),
            message: format!("{}\nhelp: {}", self.message, self.help),
        }
    }

    fn repository_path(&self) -> String {
        let real = crate::disk::real_path(self.file.as_ref()).ok();
        real.and_then(|real| crate::disk::repository_path(&real))
            .unwrap_or_else(|| self.file.clone())
    }
}
