//! Outputs that are text or JSON.

use crate::common::*;

/// Each row is the keys of a check on the output `log`, and what its failure says, if it fails.
#[track_caller]
fn assert_rows(log: &str, reference: &str, rows: &[(&str, &str)]) {
    let project = Project::local(&[("go", "cp ../log {log}", &[])]);
    project.write("app/log", log).write("suites/ref.txt", reference);
    for (keys, complaint) in rows {
        project.suite(
            "tool",
            &[case("a", "go", "", &format!("{{output: log, result_type: {keys}}}"))],
        );
        project.run("run", i32::from(!complaint.is_empty())).says(complaint);
    }
}

#[test]
fn text_can_be_forbidden() {
    assert_rows(
        "cycle 1\n** WARNING: singular **\n",
        "",
        &[
            ("text, test_type: not_contain, forbidden_value: ERROR", ""),
            (
                "text, test_type: not_contain, forbidden_value: WARNING",
                "line 2 is \"** WARNING: singular **\"",
            ),
            ("text, test_type: not_regex, pattern: '(?i)\\bnan\\b'", ""),
            ("text, test_type: not_regex, pattern: '(?i)warn'", "line 2"),
            ("text, test_type: non-match, forbidden_value: ''", ""),
        ],
    );
}

#[test]
fn forbidding_words_in_an_error_excuses_no_failure() {
    let check =
        "{result_type: text, source: error, test_type: not_contain, forbidden_value: Traceback}";
    Project::local(&[("go", "exit 1", &[])])
        .suite("tool", &[case("a", "go", "", check)])
        .run("run", 1);
}

#[test]
fn a_text_is_compared_with_numbers_within_a_tolerance() {
    assert_rows(
        "REM on Monday\nC1 1 0.1030 11.0\n",
        "\u{FEFF}REM on Sunday\r\nC1  1  0.1025  11.00\r\n",
        &[
            ("text_compare, reference: ref.txt, ignore_lines: ^REM, allowed_deviation: 0.0005", ""),
            (
                "text_compare, reference: ref.txt, ignore_lines: ^REM, relative_deviation: 0.001",
                "the first is line 2",
            ),
            ("text_compare, reference: ref.txt, allowed_deviation: 0.0005", "got 'REM on Monday'"),
            ("text_compare, reference: ref.txt, ignore_lines: .", "nothing was compared"),
        ],
    );
}

#[test]
fn a_value_in_json_takes_the_usual_tests() {
    assert_rows(
        r#"{"cycles": [{"r1": 0.031}], "converged": true, "note": null, "z": "4"}"#,
        "",
        &[
            ("json_value, pointer: /cycles/0/r1, test_type: at_most, max_value: 0.031", ""),
            (
                "json_value, pointer: /cycles/0/r1, test_type: at_most, max_value: 0.03",
                "it is 0.031",
            ),
            ("json_value, pointer: /cycles/0/R1, test_type: present", "`r1`"),
            ("json_value, pointer: /converged, test_type: match, expected_value: true", ""),
            (
                "json_value, pointer: /converged, test_type: non-match, forbidden_value: True",
                "it is true",
            ),
            ("json_value, pointer: /note, test_type: present", "it is ?"),
            ("json_value, pointer: /z, test_type: at_least, min_value: 1", "not a number"),
            ("json_value, pointer: /error, test_type: missing", ""),
            ("json_value, pointer: /note/error, test_type: missing", "is null"),
            ("json_value, pointer: /cycles/error, test_type: missing", "could hold it"),
            ("json_value, pointer: /note, test_type: missing", "the output has it"),
            ("json_value, pointer: /cylces/0/error, test_type: missing", "there is no /cylces/0"),
        ],
    );
    assert_rows(
        r#"{"r1": NaN}"#,
        "",
        &[("json_value, pointer: /error, test_type: missing", "holds NaN")],
    );
    assert_rows(
        r#"{"r1": 0.9, "r1": 0.03}"#,
        "",
        &[("json_value, pointer: /r1, test_type: at_most, max_value: 0.05", "`r1` is repeated")],
    );
}
