use super::{Breach, Rule};
use crate::Structure;
use crate::structure::Site;

pub const RULE: Rule = Rule {
    name: "u-equiv",
    explanation: "The stated U_eq is a third of the trace of the Cartesian tensor. If it is not, one \
        of the two is out of date, or the tensor follows another convention than the CIF's.",
    is_optional: false,
    check,
};

fn check(structure: &Structure) -> Vec<Breach> {
    let Ok(cell) = &structure.cell else { return Vec::new() };
    let breach = |site: &Site| {
        let (stated, (computed, effect)) = (site.u_iso?, site.tensor?.equivalent(cell));
        let message = || {
            format!(
                "U_eq of {} is given as {stated}, but its tensor gives {computed:.5}",
                site.label
            )
        };
        (!stated.agrees_with(computed, effect)).then(|| Breach::at([&site.label], message()))
    };
    structure.sites.iter().filter_map(breach).collect()
}
