use crate::checks::structure_compare::Part;
use crate::format::Vocabulary;
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "structure-word",
    severity: Severity::Error,
    reason: "The checks of a structure know only their own rules and parts, the chemical elements, \
        and the geometry of two to four atoms.",
    example: Example::Check,
    wrong: "result_type: structure_valid\nignore: [u_equiv]",
    right: "result_type: structure_valid\nignore: [u-equiv]",
    check: Subject::Check(check),
};

fn check(check: &Check, found: &mut Mistakes) {
    let mut require = |words: &[Text], known: &[&'static str], noun| {
        for word in words.iter().filter(|word| !known.contains(&word.text)) {
            let help = suggestion(word.text, known.iter().copied(), "write");
            found.push(RULE.at(word.span, format!("`{word}` is no {noun}"), help));
        }
    };
    match &check.body {
        Body::StructureValid(valid) => {
            let rules = crystal::rules::RULES.map(|rule| rule.name);
            require(
                &[&valid.ignore[..], &valid.include].concat(),
                &rules,
                "rule of `structure_valid`",
            );
            let is_ignored = |name| valid.ignore.iter().any(|word| word.text == name);
            let applies = |rule: &crystal::rules::Rule| {
                !is_ignored(rule.name)
                    && (!rule.is_optional
                        || valid.include.iter().any(|word| word.text == rule.name))
            };
            if !crystal::rules::RULES.iter().any(applies) {
                found.push(RULE.at(
                    check.span,
                    "this check ignores every rule",
                    "keep one, or remove the check",
                ));
            }
        }
        Body::StructureCompare(compare) => {
            require(&compare.ignore, Part::WORDS, "part that can be left out")
        }
        Body::Geometry(geometry) => {
            if let Some(bonds) = geometry.bonds.get().filter(|_| geometry.elements().is_none()) {
                let help = "write two symbols, such as `C-H`; for two atoms, use `atoms: [C1, H1]`";
                found.push(RULE.at(
                    bonds.span,
                    format!("`{bonds}` is not a pair of elements"),
                    help,
                ));
            }
            if let Some((atoms, span)) = geometry.atoms.as_ref().zip(geometry.atoms.key_span())
                && !(2..=4).contains(&atoms.len())
            {
                let help = "list two for a distance, three for an angle or four for a torsion, and put a mate such as `O1 -x,y,z` in quotes";
                found.push(RULE.at(span, format!("`atoms` lists {}", atoms.len()), help));
            }
        }
        Body::Status(_)
        | Body::CifValue(_)
        | Body::Compare(_)
        | Body::Text(_)
        | Body::TextCompare(_)
        | Body::JsonValue(_) => {}
    }
}
