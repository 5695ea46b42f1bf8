//! `structure_valid`.

use super::{heading, structures};
use crate::check::evidence::{Answer, Documents};
use crate::outcome::{Breach, Failure, Figure};
use crystal::rules::{RULES, Rule};
use plan::StructureRules;
use plan::text::count;

pub const DESCRIPTION: &str = "the output is a sound structure";

/// Of each rule, so that one with thousands hides no other.
const KEPT_BREACHES: usize = 1000;

pub fn check(check: &StructureRules, documents: &Documents) -> Answer {
    let structures = structures(documents.blocks(&check.place)?, "the output")?;
    let is_among = |names: &[String], rule: &Rule| names.iter().any(|name| name == rule.name);
    let applies = |rule: &&Rule| {
        !is_among(&check.ignored, rule) && (!rule.is_optional || is_among(&check.included, rule))
    };
    let (mut broken, mut rows, mut total) = (Vec::<&Rule>::new(), Vec::new(), 0);
    for rule in RULES.iter().filter(applies) {
        let breaches = structures.iter().flat_map(|structure| {
            let heading = heading(structure, &structures);
            (rule.check)(structure).into_iter().map(move |breach| Breach {
                rule: rule.name.into(),
                message: format!("{heading}{}", plan::text::cut(&breach.message, 500)),
            })
        });
        let breaches: Vec<_> = breaches.collect();
        broken.extend((!breaches.is_empty()).then_some(rule));
        total += breaches.len();
        rows.extend(breaches.into_iter().take(KEPT_BREACHES).enumerate());
    }
    // The first of each rule comes first.
    rows.sort_by_key(|(rank, _)| *rank);
    let rows: Vec<_> = rows.into_iter().map(|(_, breach)| breach).collect();
    let Some(first) = rows.first() else { return Ok(()) };
    let names: Vec<_> = broken.iter().map(|rule| format!("`{}`", rule.name)).collect();
    let reason = match total {
        1 => format!("it breaks {}: {}", names[0], first.message),
        _ => format!(
            "it breaks {} in {}; the first: {}",
            names.join(", "),
            count(total, "place"),
            first.message
        ),
    };
    let help = format!("`{}`: {}", broken[0].name, broken[0].explanation);
    Err(Failure::new(reason).help(Some(help)).figure(Some(Figure::Breaches { total, rows })).into())
}
