use super::{Breach, Rule};
use crate::Structure;
use crate::structure::Site;

pub const RULE: Rule = Rule {
    name: "occupancy",
    explanation: "Each occupancy lies between 0 and 1, give or take its uncertainty. A value such as \
        11 or 21 is a SHELX code that was not decoded.",
    is_optional: false,
    check,
};

const MOST_OFF: f64 = 0.3;

fn check(structure: &Structure) -> Vec<Breach> {
    let is_possible = |site: &&Site| {
        site.occupancy.agrees_with(site.occupancy.value.clamp(0.0, 1.0), 0.0, MOST_OFF)
    };
    let breach = |site: &Site| {
        Breach::at([&site.label], format!("the occupancy of {} is {}", site.label, site.occupancy))
    };
    structure.sites.iter().filter(|site| !is_possible(site)).map(breach).collect()
}
