use super::{Breach, Rule};
use crate::cell::Cell;
use crate::{Operator, Structure};
use foldhash::HashSet;

pub const RULE: Rule = Rule {
    name: "symmetry",
    explanation: "The operators are there, form a group apart from lattice translations, and keep \
        the cell's lengths and angles to 0.1%. They are as many as the space group's number and \
        lattice letter call for. A list that falls short has usually lost its centring or its inversion.",
    is_optional: false,
    check,
};

const METRIC_TOLERANCE: f64 = 1e-3;

fn check(structure: &Structure) -> Vec<Breach> {
    let symmetry = &structure.symmetry;
    let operators = || symmetry.listed.iter().map(|(_, operator)| operator);
    let distorting = |cell| operators().find(|operator| !keeps_metric(operator, cell));
    let message = if let Some(text) = symmetry.unreadable.first() {
        format!("`{text}` is not a symmetry operator")
    } else if symmetry.listed.is_empty() {
        "there are no symmetry operators".into()
    } else if let Some(lacking) = lacking_product(operators(), &symmetry.set()) {
        format!("the operators form no group, since {lacking} is not among them")
    } else if let Some(operator) = structure.cell.as_ref().ok().and_then(distorting) {
        format!("the operator {operator} does not fit the cell")
    } else if let Some(misfit) = misfit_to_stated_group(structure) {
        misfit
    } else {
        return Vec::new();
    };
    vec![Breach::new(message)]
}

/// The last space group of each run of crystal classes with one order, and that order.
#[rustfmt::skip]
const CLASS_ORDERS: [(u32, usize); 16] = [
    (1, 1), (9, 2), (46, 4), (74, 8), (82, 4), (122, 8), (142, 16), (146, 3), (161, 6), (167, 12),
    (174, 6), (190, 12), (194, 24), (199, 12), (220, 24), (230, 48),
];

/// What is left after losing the inversion or the centring is often a group too.
fn misfit_to_stated_group(structure: &Structure) -> Option<String> {
    let operators = structure.symmetry.set();
    let is_translation =
        |operator: &&Operator| operator.rotation() == Operator::IDENTITY.rotation();
    let translations = operators.iter().filter(is_translation).count();
    let rotations = operators.len() / translations;
    let of_number = structure.space_group_number.filter(|number| *number > 0).and_then(|number| {
        let (_, order) = CLASS_ORDERS.iter().find(|(last, _)| number <= *last)?;
        (*order != rotations).then(|| {
            format!("space group {number} has {order} kinds of operator apart from centring, but the list has {rotations}")
        })
    });
    of_number.or_else(|| {
        let symbol = structure.space_group.as_deref()?.trim();
        let is_centred = symbol.starts_with(['A', 'B', 'C', 'I', 'F']);
        let elements = symbol.strip_prefix(['P', 'R', 'A', 'B', 'C', 'I', 'F'])?;
        let has_symmetry =
            elements.trim_start_matches([' ', '1']).starts_with(|c| "-2346abcdmn".contains(c));
        if is_centred && translations == 1 {
            Some(format!("`{symbol}` is centred, but the operators are not"))
        } else {
            (has_symmetry && rotations == 1).then(|| {
                format!("`{symbol}` has more symmetry than the operators, which only translate")
            })
        }
    })
}

/// Builds the group from a few of the operators, which takes far fewer products than all pairs do.
fn lacking_product<'a>(
    operators: impl Iterator<Item = &'a Operator>,
    listed: &HashSet<Operator>,
) -> Option<Operator> {
    if !listed.contains(&Operator::IDENTITY) {
        return Some(Operator::IDENTITY);
    }
    let (mut generators, mut group) = (Vec::new(), vec![Operator::IDENTITY]);
    let mut known: HashSet<_> = group.iter().copied().collect();
    for operator in operators {
        if known.contains(&operator.reduced()) {
            continue;
        }
        generators.push(operator);
        let mut next = 0;
        while let Some(member) = group.get(next).copied() {
            for product in generators.iter().map(|generator| generator.after(&member).reduced()) {
                if !listed.contains(&product) {
                    return Some(product);
                } else if known.insert(product) {
                    group.push(product);
                }
            }
            next += 1;
        }
    }
    None
}

fn keeps_metric(operator: &Operator, cell: &Cell) -> bool {
    let (before, after, edges) =
        (cell.to_cartesian, cell.to_cartesian * operator.rotation(), cell.edges());
    let change = after.transpose() * after - before.transpose() * before;
    // A square changes twice as fast as its length.
    (0..3).all(|axis| {
        change.col(axis).abs().cmple(2.0 * METRIC_TOLERANCE * edges[axis] * edges).all()
    })
}
