//! Retired and mistaken spellings that no edit distance would find, each with what it may mean.

pub type Table = &'static [(&'static [&'static str], &'static str)];

pub const KEYS: Table = &[
    (
        &["application", "app", "slug", "application_name", "qcrbox_application_slug"],
        "application_slug",
    ),
    (&["version", "app_version", "qcrbox_application_version"], "application_version"),
    (&["tests", "cases", "test"], "test_cases"),
    (&["command", "cmd", "cmd_name", "qcrbox_command_name"], "command_name"),
    (&["parameters", "params", "inputs", "arguments", "args"], "input_parameters"),
    (&["expected", "results", "checks", "asserts", "assertions"], "expected_results"),
    (&["timeout", "timeout_s"], "timeout_seconds"),
    (&["precondition", "preconditions"], "manual_precondition"),
    (&["steps"], "setup"),
    (&["variables", "vars"], "env"),
    (&["title", "id"], "name"),
    (&["name"], "id"),
    (&["dtype"], "type"),
    (&["path", "file", "content", "default_value"], "value"),
    (&["filename", "upload_name"], "upload_filename"),
    (&["type", "kind"], "result_type"),
    (&["type", "test"], "test_type"),
    (&["status", "expected_status", "expected_value", "value"], "expected"),
    (&["entry", "name", "cif_entry", "entry_name"], "cif_entry_name"),
    (&["value", "expected", "forbidden_value", "substring"], "expected_value"),
    (&["value", "expected_value", "forbidden"], "forbidden_value"),
    (&["tolerance", "deviation", "delta", "absolute_deviation"], "allowed_deviation"),
    (&["min", "minimum"], "min_value"),
    (&["max", "maximum"], "max_value"),
    (&["regex", "expected_value"], "pattern"),
    (&["lookup", "where", "row"], "row_lookup"),
    (&["name", "entry", "cif_entry_name"], "row_entry_name"),
    (&["value"], "row_entry_value"),
    (&["block"], "data_block"),
    (&["stream", "from", "on"], "source"),
    (&["glob"], "files"),
];

pub const WORDS: Table = &[
    (&["success", "succeeded", "ok", "pass", "passed"], "successful"),
    (&["fail", "failure", "error"], "failed"),
    (&["equal", "equals", "eq", "exact", "is"], "match"),
    (&["not_match", "no_match", "not_equal", "mismatch"], "non-match"),
    (&["range", "between", "approx", "close"], "within"),
    (&["substring", "includes"], "contain"),
    (&["exists"], "present"),
    (&["absent"], "missing"),
    (&["min", "greater_than"], "at_least"),
    (&["max", "less_than"], "at_most"),
    (&["count"], "row_count"),
    (&["loop", "cif_loop", "loop_value"], "cif_loop_value"),
    (&["cif", "value"], "cif_value"),
    (&["compare"], "cif_compare"),
    (&["string", "text"], "str"),
    (&["integer"], "int"),
    (&["number", "double"], "float"),
    (&["boolean"], "bool"),
    (&["file", "path", "qcrbox.cif_data_file", "qcrbox.data_file"], "external_file"),
    (&["inline", "inline_file"], "internal_file"),
    (&["error_message", "message"], "error"),
];

/// The one of `accepted` that the table says was meant.
pub fn meant<'a>(
    table: Table,
    written: &str,
    accepted: impl IntoIterator<Item = &'a str> + Clone,
) -> Option<&'static str> {
    let rows = table
        .iter()
        .filter(|(mistaken, _)| mistaken.iter().any(|word| word.eq_ignore_ascii_case(written)));
    rows.map(|(_, meant)| *meant)
        .find(|meant| accepted.clone().into_iter().any(|word| word == *meant))
}
