use super::{Breach, Rule};
use crate::Structure;
use crate::structure::Site;

pub const RULE: Rule = Rule {
    name: "adp-positive",
    explanation: "Each displacement tensor is positive definite, and no isotropic U is negative. \
        Otherwise the atom has no ellipsoid: the refinement has gone wrong, or the components were \
        written in another order.",
    is_optional: false,
    check,
};

fn check(structure: &Structure) -> Vec<Breach> {
    let breach = |site: &Site| {
        let message = match (site.tensor, site.u_iso) {
            (Some(tensor), _) if !tensor.is_positive_definite() => format!(
                "the tensor of {} is not positive definite: U11, U22, U33, U12, U13, U23 are {}",
                site.label,
                tensor.0.map(|component| component.to_string()).join(", ")
            ),
            (_, Some(u)) if u.value < 0.0 || u.value.is_nan() => {
                format!("the U of {} is {u}", site.label)
            }
            _ => return None,
        };
        Some(Breach::at([&site.label], message))
    };
    structure.sites.iter().filter_map(breach).collect()
}
