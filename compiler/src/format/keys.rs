//! The name of every key of a suite.

pub const APPLICATION_SLUG: &str = "application_slug";
pub const APPLICATION_VERSION: &str = "application_version";
pub const DESCRIPTION: &str = "description";
pub const ENV: &str = "env";
pub const SETUP: &str = "setup";
pub const TEST_CASES: &str = "test_cases";
pub const NAME: &str = "name";
pub const MANUAL_PRECONDITION: &str = "manual_precondition";
pub const MATRIX: &str = "matrix";
pub const FILES: &str = "files";
pub const EXPECTED_RESULTS: &str = "expected_results";
pub const ID: &str = "id";
pub const COMMAND_NAME: &str = "command_name";
pub const INPUT_PARAMETERS: &str = "input_parameters";
pub const TIMEOUT_SECONDS: &str = "timeout_seconds";
pub const CACHE: &str = "cache";
pub const TYPE: &str = "type";
pub const VALUE: &str = "value";
pub const UPLOAD_FILENAME: &str = "upload_filename";
pub const RESULT_TYPE: &str = "result_type";
pub const TEST_TYPE: &str = "test_type";
pub const EXPECTED: &str = "expected";
pub const CIF_ENTRY_NAME: &str = "cif_entry_name";
pub const DATA_BLOCK: &str = "data_block";
pub const OUTPUT: &str = "output";
pub const ROW_LOOKUP: &str = "row_lookup";
pub const ROW_ENTRY_NAME: &str = "row_entry_name";
pub const ROW_ENTRY_VALUE: &str = "row_entry_value";
pub const ROWS: &str = "rows";
pub const EXPECTED_VALUE: &str = "expected_value";
pub const FORBIDDEN_VALUE: &str = "forbidden_value";
pub const ALLOWED_DEVIATION: &str = "allowed_deviation";
pub const RELATIVE_DEVIATION: &str = "relative_deviation";
pub const ALLOWED_SU: &str = "allowed_su";
pub const MIN_VALUE: &str = "min_value";
pub const MAX_VALUE: &str = "max_value";
pub const PATTERN: &str = "pattern";
pub const ALLOW_UNKNOWN: &str = "allow_unknown";
pub const REFERENCE: &str = "reference";
pub const ENTRIES: &str = "entries";
pub const IGNORE: &str = "ignore";
pub const SOURCE: &str = "source";
pub const NOTATION: &str = "notation";
pub const DICTIONARY: &str = "dictionary";
pub const INPUT: &str = "input";
pub const STEP: &str = "step";
pub const INCLUDE: &str = "include";
pub const TOLERANCES: &str = "tolerances";
pub const ROW_ENTRY_PATTERN: &str = "row_entry_pattern";
pub const ATOMS: &str = "atoms";
pub const BONDS: &str = "bonds";
pub const POINTER: &str = "pointer";
pub const IGNORE_LINES: &str = "ignore_lines";
pub const ALLOWED_SHIFT: &str = "allowed_shift";
pub const ALLOWED_HYDROGEN_SHIFT: &str = "allowed_hydrogen_shift";
pub const ALLOWED_ADP_SHIFT: &str = "allowed_adp_shift";
pub const ALLOWED_OCCUPANCY_SHIFT: &str = "allowed_occupancy_shift";
pub const ALLOWED_CELL_SHIFT: &str = "allowed_cell_shift";
pub const ALLOWED_CELL_ANGLE_SHIFT: &str = "allowed_cell_angle_shift";
pub const TAGS: &str = "tags";
pub const KNOWN_FAILURE: &str = "known_failure";
pub const SKIP: &str = "skip";
pub const REASON: &str = "reason";
pub const WHEN: &str = "when";
pub const EXCLUDE: &str = "exclude";

/// What `${{ case.output }}` starts with.
pub const CASE: &str = "case";

/// Top-level keys with this prefix are ignored, so that they can hold anchors.
pub const EXTENSION_PREFIX: &str = "x-";
/// What an unknown key is renamed to start with, once it is reported.
pub const UNKNOWN_PREFIX: &str = "?";
