//! `structure_valid`.

use super::{heading, structures};
use crate::check::evidence::{Answer, Documents};
use crate::outcome::{Breach, Failure, Figure};
use crystal::rules::{RULES, Rule};
use plan::StructureRules;
use plan::text::count;

pub const DESCRIPTION: &str = "the output is a sound structure";

pub fn check(check: &StructureRules, documents: &Documents) -> Answer {
    let structures = structures(documents.blocks(&check.place)?, "the output")?;
    let detail = documents.files.detail();
    let is_among = |names: &[String], rule: &Rule| names.iter().any(|name| name == rule.name);
    let applies = |rule: &&Rule| {
        !is_among(&check.ignored, rule) && (!rule.is_optional || is_among(&check.included, rule))
    };
    let (mut broken, mut rows, mut total) = (Vec::<&Rule>::new(), Vec::new(), 0);
    let mut at_fault = vec![Vec::new(); structures.len()];
    for rule in RULES.iter().filter(applies) {
        let mut breaches = Vec::new();
        for (structure, at_fault) in structures.iter().zip(&mut at_fault) {
            for breach in (rule.check)(structure) {
                let message = format!(
                    "{}{}",
                    heading(structure, &structures),
                    plan::text::cut(&breach.message, 500)
                );
                breaches.push(Breach {
                    rule: rule.name.into(),
                    atoms: breach.atoms.clone(),
                    message,
                });
                at_fault.push(breach.atoms);
            }
        }
        broken.extend((!breaches.is_empty()).then_some(rule));
        total += breaches.len();
        // Of each rule, so that one with thousands hides no other.
        rows.extend(breaches.into_iter().take(detail.rows).enumerate());
    }
    // The first of each rule comes first.
    rows.sort_by_key(|(rank, _)| *rank);
    let rows: Vec<_> = rows.into_iter().map(|(_, breach)| breach).collect();
    let Some(first) = rows.first() else { return Ok(count(structures.len(), "structure").into()) };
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
    let drawn = structures
        .iter()
        .zip(&at_fault)
        .find(|(_, breaches)| detail.has_pictures && !breaches.is_empty());
    let scene = drawn.and_then(|(structure, breaches)| {
        crystal::scene::of_structure(
            structure,
            &breaches.iter().flatten().map(String::as_str).collect(),
        )
    });
    Err(Failure::new(reason)
        .help(Some(help))
        .figure(Some(Figure::Breaches { total, rows }))
        .scene(scene)
        .into())
}
