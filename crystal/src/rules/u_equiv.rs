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

/// In Å².
const MOST_OFF: f64 = 0.05;

fn check(structure: &Structure) -> Vec<Breach> {
    let Ok(cell) = &structure.cell else {
        let has_both = |site: &Site| site.u_iso.is_some() && site.tensor.is_some();
        return Breach::without_cell(structure.sites.iter().any(has_both));
    };
    let breach = |site: &Site| {
        let (stated, (computed, effect)) = (site.u_iso?, site.tensor?.equivalent(cell));
        let message = || {
            format!(
                "U_eq of {} is given as {stated}, but its tensor gives {computed:.5}",
                site.label
            )
        };
        (!stated.agrees_with(computed, effect, MOST_OFF))
            .then(|| Breach::at([&site.label], message()))
    };
    structure.sites.iter().filter_map(breach).collect()
}
