//! `test_type: missing`: the item is nowhere, under any spelling.

use crate::check::Checked;
use crate::check::pattern;
use crate::check::wording::shown;
use crate::outcome::Failure;
use cif::{Aliases, Block, fold_name, item_of};
use foldhash::HashMap;
use plan::text::count;
use plan::{Assertion, Check, CifCheck, Question};
use std::sync::Arc;

/// The names that a case expects to find, by their output and item. A test of a converter expects
/// one spelling to be there and the other to be missing.
pub struct CheckedSpellings<'a>(HashMap<(Option<&'a str>, Vec<u8>), Vec<&'a str>>);

fn cif_check(check: &Check) -> Option<&CifCheck> {
    if let Assertion::Cif(check) = &check.assertion { Some(check) } else { None }
}

impl<'a> CheckedSpellings<'a> {
    pub fn of(checks: &'a [Arc<Check>]) -> Self {
        let cif_checks = || checks.iter().filter_map(|check| cif_check(check));
        let mut names: HashMap<_, Vec<_>> = HashMap::default();
        if cif_checks().any(|check| check.question == Question::Missing) {
            for check in cif_checks().filter(|check| check.question != Question::Missing) {
                for name in [&check.name].into_iter().chain(check.keys()) {
                    let spellings = names
                        .entry((check.place.output.as_deref(), item_of(name.as_bytes())))
                        .or_default();
                    if !spellings.contains(&name.as_str()) {
                        spellings.push(name.as_str());
                    }
                }
            }
        }
        CheckedSpellings(names)
    }

    /// Those that do not fail this check by being there.
    pub fn excusing(&self, check: &'a Check) -> Vec<&'a str> {
        let missing = cif_check(check)
            .filter(|check| !self.0.is_empty() && check.question == Question::Missing);
        let spellings = missing.and_then(|check| {
            self.0.get(&(check.place.output.as_deref(), item_of(check.name.as_bytes())))
        });
        spellings.cloned().unwrap_or_default()
    }
}

/// A pattern covers an item under any of its spellings. `blocks` may have been made from `originals`.
pub fn check_pattern(
    text: &str,
    aliases: &Aliases,
    blocks: &[Block],
    originals: &[Block],
) -> Checked<()> {
    let (as_written, dotted) =
        (pattern::of_names(text).zip(pattern::of_dotted_names(text, aliases, &[originals])))
            .ok_or_else(|| Failure::new("the pattern is too long"))?;
    let fits = |name: &[u8]| {
        as_written.is_match(&fold_name(name)) || dotted.is_match(aliases.dotted(name).as_bytes())
    };
    let columns = blocks.iter().flat_map(Block::with_frames).flat_map(Block::columns);
    let found: Vec<_> =
        columns.filter(|column| fits(column.name_bytes())).map(|column| column.name()).collect();
    if found.is_empty() {
        return Ok(());
    }
    let shown =
        found.iter().take(5).map(|name| plan::text::short(name)).collect::<Vec<_>>().join(", ");
    Err(Failure::new(format!("the output has {} like it: {shown}", count(found.len(), "name")))
        .comparing("no such name", shown))
}

pub fn check(name: &str, excused: &[&str], blocks: &[Block]) -> Checked<()> {
    let is_same = |one: &[u8], other: &str| fold_name(one) == fold_name(other.as_bytes());
    let containers = blocks.iter().flat_map(Block::with_frames);
    let mut found = containers.flat_map(|container| container.spellings_of(name.as_bytes()));
    let counts =
        |found: &[u8]| is_same(found, name) || !excused.iter().any(|other| is_same(found, other));
    let Some(column) = found.find(|column| counts(column.name_bytes())) else { return Ok(()) };
    let actual = match column.rows() {
        1 => shown(&column.value(0)),
        rows => format!("a column of {}", count(rows, "row")),
    };
    let failure = if is_same(column.name_bytes(), name) {
        Failure::new("the output has it")
    } else {
        let help = format!(
            "if only this spelling should be gone, also check that {} is `present`",
            column.name()
        );
        Failure::new(format!("the output has it, spelt {}", column.name())).help(Some(help))
    };
    Err(failure.comparing("no such name", actual))
}
