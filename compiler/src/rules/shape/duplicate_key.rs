use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "duplicate-key",
    severity: Severity::Error,
    reason: "YAML readers keep one of two equal keys and drop the other without a word.",
    example: Example::CaseKeys,
    wrong: "timeout_seconds: 20
timeout_seconds: 60",
    right: "timeout_seconds: 60",
    check: Subject::Object(check),
};

fn check(object: &mut Object, found: &mut Mistakes) {
    let repeats = repeats(object.entries.iter().map(Entry::key_text));
    for Repeat { again, first, .. } in &repeats {
        let help = "remove one of them, or start a new list entry with `- `";
        found.push(
            RULE.at(again.span, format!("the key `{again}` is given twice"), help).first_at(*first),
        );
    }
    let dropped: Vec<_> = repeats.iter().map(|repeat| repeat.index).collect();
    let mut indices = 0..;
    object
        .entries
        .retain(|_| indices.next().is_some_and(|index| dropped.binary_search(&index).is_err()));
}
