//! Holds an outcome against checks. Each kind of assertion has a module.

mod cif_value;
mod compare;
mod contrast;
mod evidence;
pub mod files;
mod json_value;
pub mod notation;
mod numbers;
mod pattern;
mod ranking;
mod relative;
mod sbml;
mod status;
mod structure;
mod tester;
mod text;
mod text_compare;
mod unique_keys;
mod wording;

pub use cif_value::{pick_blocks, pick_rows};
pub use evidence::{Detail, Evidence, Options};

use crate::outcome::{Failure, Seen, Verdict};
use evidence::{Documents, Files};
use foldhash::HashMap;
use plan::{Assertion, Check};
use std::sync::Arc;

type Checked<T = Seen> = Result<T, Box<Failure>>;

pub struct Verdicts {
    pub distinct: Vec<Verdict>,
    /// For each case, the place in `distinct` of each of its checks.
    pub of_cases: Vec<Vec<usize>>,
}

/// What an assertion says, in one line.
pub fn describe(assertion: &Assertion) -> String {
    match assertion {
        Assertion::Status(expected) => status::describe(*expected),
        Assertion::Cif(check) => cif_value::describe(check),
        Assertion::Compare(comparison) => compare::describe(comparison),
        Assertion::Text(check) => text::describe(check),
        Assertion::Sbml(_) => sbml::DESCRIPTION.into(),
        Assertion::StructureValid(_) => structure::valid::DESCRIPTION.into(),
        Assertion::StructureCompare(check) => structure::compare::describe(check),
        Assertion::Geometry(check) => structure::geometry::describe(check),
        Assertion::TextCompare(check) => text_compare::describe(check),
        Assertion::Json(check) => json_value::describe(check),
    }
}

/// Judges the checks of all cases that share an outcome. A check that they share is judged once,
/// an output parsed once, and a loop scanned once.
pub fn judge<'a>(cases: &[&[Arc<Check>]], evidence: &'a Evidence<'a>) -> Verdicts {
    let (mut distinct, mut places) = (Vec::new(), HashMap::default());
    let mut of_cases = Vec::with_capacity(cases.len());
    for checks in cases {
        let spellings = cif_value::CheckedSpellings::of(checks);
        let mut places_of_case = Vec::with_capacity(checks.len());
        for check in *checks {
            let other_spellings = spellings.excusing(check);
            places_of_case.push(
                *places.entry((Arc::as_ptr(check), other_spellings.clone())).or_insert_with(|| {
                    distinct.push((&check.assertion, other_spellings));
                    distinct.len() - 1
                }),
            );
        }
        of_cases.push(places_of_case);
    }

    let files = Files::new(evidence);
    let documents = Documents::new(&files);
    let cif_checks = distinct.iter().filter_map(|(assertion, other_spellings)| {
        if let Assertion::Cif(check) = assertion {
            Some((&**check, &other_spellings[..]))
        } else {
            None
        }
    });
    let mut cif_verdicts =
        cif_value::check_all(&cif_checks.collect::<Vec<_>>(), &documents).into_iter();
    let verdict = |(assertion, _): &(&Assertion, _)| match assertion {
        Assertion::Status(expected) => status::check(*expected, evidence.outcome),
        Assertion::Cif(_) => cif_verdicts.next().expect("there is one for each"),
        Assertion::Compare(comparison) => compare::check(comparison, &documents),
        Assertion::Text(check) => text::check(check, &files),
        Assertion::Sbml(check) => sbml::check(check, &files),
        Assertion::StructureValid(check) => structure::valid::check(check, &documents),
        Assertion::StructureCompare(check) => structure::compare::check(check, &documents),
        Assertion::Geometry(check) => structure::geometry::check(check, &documents),
        Assertion::TextCompare(check) => text_compare::check(check, &files),
        Assertion::Json(check) => json_value::check(check, &files),
    };
    let verdicts = distinct
        .iter()
        .map(verdict)
        .map(|verdict| verdict.map_or_else(|other| other, Verdict::Passed));
    Verdicts { distinct: verdicts.collect(), of_cases }
}
