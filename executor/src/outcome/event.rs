//! What a run tells those who watch it, and what it notes besides its cases.

use super::CaseReport;
use serde::{Deserialize, Serialize};

pub enum Event<'a> {
    Planned {
        cases: usize,
    },
    Started {
        slot: &'a str,
        label: &'a str,
    },
    Ended {
        slot: &'a str,
    },
    /// How many cases have a result so far, in any order.
    Progress {
        concluded: usize,
    },
    /// Given in suite order, whatever the order of completion.
    Concluded(&'a CaseReport),
}

/// One command's time in one slot.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SlotUse {
    pub slot: String,
    pub label: String,
    /// The `index` of a case that wanted it.
    pub case: usize,
    pub start: f64,
    pub seconds: f64,
}

/// A build that a run tested.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TestedBuild {
    pub system: String,
    pub build: String,
    /// Given for an identity that means something only there, such as one start of a container.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<String>,
}

/// What `--update-references` does to one file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ReferenceChange {
    pub path: String,
    pub is_new: bool,
    pub is_written: bool,
    /// `None` for a new file, and for one that cannot be compared.
    pub differences: Option<super::Differences>,
}

/// Lines for the summary.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Remarks {
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
}

impl Remarks {
    pub fn warn(&mut self, warning: String) {
        add_once(&mut self.warnings, warning);
    }

    pub fn note(&mut self, note: String) {
        add_once(&mut self.notes, note);
    }

    pub fn extend(&mut self, other: Remarks) {
        other.warnings.into_iter().for_each(|warning| self.warn(warning));
        other.notes.into_iter().for_each(|note| self.note(note));
    }
}

fn add_once(lines: &mut Vec<String>, line: String) {
    if !lines.contains(&line) {
        lines.push(line);
    }
}
