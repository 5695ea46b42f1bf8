//! Retired and mistaken spellings that no edit distance would find, each with what it may mean.

use super::keys;

pub type Table = &'static [(&'static [&'static str], &'static str)];

pub const KEYS: Table = &[
    (
        &["application", "app", "slug", "application_name", "qcrbox_application_slug"],
        keys::APPLICATION_SLUG,
    ),
    (&["version", "app_version", "qcrbox_application_version"], keys::APPLICATION_VERSION),
    (&["tests", "cases", "test"], keys::TEST_CASES),
    (&["command", "cmd", "cmd_name", "qcrbox_command_name"], keys::COMMAND_NAME),
    (&["parameters", "params", "inputs", "arguments", "args"], keys::INPUT_PARAMETERS),
    (&["expected", "results", "checks", "asserts", "assertions"], keys::EXPECTED_RESULTS),
    (&["timeout", "timeout_s"], keys::TIMEOUT_SECONDS),
    (&["precondition", "preconditions"], keys::MANUAL_PRECONDITION),
    (&["steps"], keys::SETUP),
    (&["variables", "vars"], keys::ENV),
    (&["title", "id"], keys::NAME),
    (&["name"], keys::ID),
    (&["dtype"], keys::TYPE),
    (&["path", "file", "content", "default_value"], keys::VALUE),
    (&["filename", "upload_name"], keys::UPLOAD_FILENAME),
    (&["type", "kind"], keys::RESULT_TYPE),
    (&["type", "test"], keys::TEST_TYPE),
    (&["status", "expected_status", "expected_value", "value"], keys::EXPECTED),
    (&["entry", "name", "cif_entry", "entry_name"], keys::CIF_ENTRY_NAME),
    (&["value", "expected", "substring"], keys::EXPECTED_VALUE),
    (&["value", "expected_value", "forbidden"], keys::FORBIDDEN_VALUE),
    (&["tolerance", "deviation", "delta", "absolute_deviation"], keys::ALLOWED_DEVIATION),
    (&["allowed_deviation", "tolerance", "shift"], keys::ALLOWED_SHIFT),
    (&["min", "minimum"], keys::MIN_VALUE),
    (&["max", "maximum"], keys::MAX_VALUE),
    (&["regex", "expected_value"], keys::PATTERN),
    (&["lookup", "where", "row"], keys::ROW_LOOKUP),
    (&["name", "entry", "cif_entry_name"], keys::ROW_ENTRY_NAME),
    (&["value"], keys::ROW_ENTRY_VALUE),
    (&["block"], keys::DATA_BLOCK),
    (&["stream", "from", "on"], keys::SOURCE),
    (&["glob"], keys::FILES),
    (&["xfail", "expected_failure", "known_issue"], keys::KNOWN_FAILURE),
    (&["labels", "marks"], keys::TAGS),
    (&["path", "key", "json_path"], keys::POINTER),
];

pub const WORDS: Table = &[
    (&["success", "succeeded", "ok", "pass", "passed"], "successful"),
    (&["fail", "unsuccessful", "failure", "error"], "failed"),
    (&["equal", "equals", "eq", "exact", "is"], "match"),
    (&["not_match", "no_match", "not_equal", "mismatch"], "non-match"),
    (&["range", "between", "approx", "close"], "within"),
    (&["substring", "includes"], "contain"),
    (&["exists", "not_missing"], "present"),
    (&["absent", "not_present"], "missing"),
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
