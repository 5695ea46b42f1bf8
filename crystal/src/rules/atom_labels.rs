use super::{Breach, Rule};
use crate::Structure;

pub const RULE: Rule = Rule {
    name: "atom-labels",
    explanation: "There are sites, and each has coordinates and a label of its own. Each anisotropic \
        row names a site, and each `Uani` site has a row. Tables that do not match come from renaming \
        or removing an atom in only one of them.",
    is_optional: false,
    check,
};

fn check(structure: &Structure) -> Vec<Breach> {
    if structure.sites.is_empty() {
        return vec![Breach::new("there are no atom sites")];
    }
    let mut breaches = Vec::new();
    for (index, site) in structure.sites.iter().enumerate() {
        let label = &site.label;
        let message = if structure.by_label[label] != index {
            format!("several sites are called {label}")
        } else if !site.is_dummy && !site.coordinates().is_some_and(|position| position.is_finite())
        {
            format!("{label} lacks numbers for its fractional coordinates")
        } else if site.is_declared_anisotropic && site.tensor.is_none() {
            format!("{label} is declared anisotropic, but has no anisotropic row")
        } else {
            continue;
        };
        breaches.push(Breach::at([label], message));
    }
    breaches.extend(structure.stray_tensors.iter().map(|label| match structure.site(label) {
        Some(_) => Breach::at([label], format!("{label} has several anisotropic rows")),
        None => Breach::new(format!("the anisotropic row {label} names no site")),
    }));
    breaches
}
