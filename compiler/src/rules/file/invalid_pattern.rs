use crate::checks::text::Search;
use crate::rules::prelude::*;
use regex_syntax::ast::ErrorKind;

pub static RULE: Rule = Rule {
    name: "invalid-pattern",
    severity: Severity::Error,
    reason: "A `pattern` is a regular expression without look-around or back-references, which \
        keeps matching linear in time.",
    example: Example::Check,
    wrong: "result_type: cif_value
test_type: regex
cif_entry_name: _space_group.name_h-m_alt
pattern: P 21 (a|c",
    right: "result_type: cif_value
test_type: regex
cif_entry_name: _space_group.name_h-m_alt
pattern: P 21 (a|c)",
    check: Subject::Check(check),
};

fn check(check: &Check, found: &mut Mistakes) {
    if let Some(Search::Regex(pattern)) = check.body.parts().search {
        pattern.get().into_iter().for_each(|pattern| check_pattern(pattern, found));
    }
    if let Body::TextCompare(compare) = &check.body {
        compare.ignored_lines.iter().for_each(|pattern| check_pattern(*pattern, found));
    }
}

fn check_pattern(pattern: Text, found: &mut Mistakes) {
    if plan::text::regex(pattern.text).is_some() {
        return;
    }
    let fault = regex_syntax::ast::parse::Parser::new().parse(pattern.text).err();
    let (problem, help) = match fault.as_ref().map(|fault| fault.kind()) {
        Some(ErrorKind::UnsupportedLookAround | ErrorKind::UnsupportedBackreference) => {
            ("uses look-around or a back-reference", "say it without them, or as two checks")
        }
        Some(ErrorKind::GroupUnclosed | ErrorKind::GroupUnopened | ErrorKind::ClassUnclosed) => (
            "has a bracket without its partner",
            r"close it, or write `\(` and `\[` for the characters themselves",
        ),
        Some(ErrorKind::RepetitionMissing) => {
            ("repeats nothing", r"write `.*` for any text, or `\*` for a star")
        }
        Some(_) => (
            "is not a regular expression",
            "put a backslash before each special character that is meant as itself",
        ),
        None => ("is too large, or names an unknown class", "simplify it"),
    };
    found.push(RULE.at(pattern.span, format!("the pattern `{pattern}` {problem}"), help));
}
