use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "json-pointer",
    severity: Severity::Error,
    reason: "A `pointer` has a slash before each key or position. Keys may hold dots, as data names do.",
    example: Example::Check,
    wrong: "result_type: json_value\ntest_type: present\noutput: report\npointer: cycles[0].r1",
    right: "result_type: json_value\ntest_type: present\noutput: report\npointer: /cycles/0/r1",
    check: Subject::Check(check),
};

fn check(check: &Check, found: &mut Mistakes) {
    if let Body::JsonValue(value) = &check.body
        && let Some(pointer) = value.pointer.get().filter(|pointer| !pointer.text.starts_with('/'))
    {
        let parts = pointer.text.split(['$', '.', '[', ']']).filter(|part| !part.is_empty());
        let help = format!("write `/{}`", short(&parts.collect::<Vec<_>>().join("/")));
        found.push(RULE.at(
            pointer.span,
            format!("the pointer `{pointer}` does not start with a slash"),
            help,
        ));
    }
}
