//! The suite format as data. The first layer of rules and the JSON Schema are both read from here.

use crate::files::Role;

pub struct Shape {
    /// How a message refers to it: "a case".
    pub noun: &'static str,
    pub keys: &'static [&'static [Key]],
}

pub struct Key {
    pub name: &'static str,
    pub kind: Kind,
    pub required: bool,
    pub doc: &'static str,
}

pub enum Kind {
    /// Text that is not empty.
    Name,
    /// Any scalar.
    Scalar,
    /// A scalar that a CIF value is held against.
    Expectation,
    /// One text, or a list of them.
    Texts,
    Bool,
    Number,
    /// A number, or `.inf` for an open end.
    Bound,
    Word(&'static [&'static str]),
    /// A word that brings keys of its own.
    Choice(&'static [(&'static str, Shape)]),
    List(&'static Kind),
    NonEmptyList(&'static Kind),
    Object(&'static Shape),
    /// Keys of the author's choosing.
    Named(&'static Kind),
    /// The first kind, unless the value is a mapping.
    OrMap(&'static Kind, &'static Kind),
}

const fn required(name: &'static str, kind: Kind, doc: &'static str) -> Key {
    Key { name, kind, required: true, doc }
}

const fn optional(name: &'static str, kind: Kind, doc: &'static str) -> Key {
    Key { name, kind, required: false, doc }
}

/// Top-level keys with this prefix are ignored, so that they can hold anchors.
pub const EXTENSION_PREFIX: &str = "x-";

/// A key whose value is a path, when another key has a certain word.
pub struct FileKey {
    pub key: &'static str,
    pub when: (&'static str, &'static str),
    pub role: Role,
}

pub const FILE_KEYS: &[FileKey] = &[
    FileKey { key: "value", when: ("type", "external_file"), role: Role::Input },
    FileKey { key: "reference", when: ("result_type", "cif_compare"), role: Role::Reference },
];

#[rustfmt::skip]
mod table {
    use super::{Key, Kind, Kind::*, Shape, optional, required};

    pub static SUITE: Shape = Shape { noun: "a suite", keys: &[&[
        required("application_slug", Name, "The `slug` in the application's spec."),
        required("application_version", Name, "The `version` in the application's spec."),
        DESCRIPTION,
        optional("env", Named(&Scalar), "Values for `${{ env.NAME }}`, which `--var NAME=VALUE` overrides."),
        SETUP,
        required("test_cases", NonEmptyList(&Object(&CASE)), "The cases, at least one."),
    ]]};

    pub static CASE: Shape = Shape { noun: "a case", keys: &[&[
        required("name", Name, "A name that no other case in the file has."),
        DESCRIPTION,
        optional("manual_precondition", Texts, "What must be set up by hand. Shown when the case cannot run."),
        optional("matrix", Named(&OrMap(&NonEmptyList(&OrMap(&Scalar, &Named(&Scalar))), &Object(&GLOB))),
            "Lists of values for `${{ matrix.NAME }}`. Each combination is a case."),
        SETUP,
    ], CALL, &[
        required("expected_results", NonEmptyList(&Object(&CHECK)), "The checks, at least one."),
    ]]};

    static GLOB: Shape = Shape { noun: "a matrix of files", keys: &[&[
        required("files", Name, "A pattern such as `cifs/*.cif`, relative to the suite."),
    ]]};

    static STEP: Shape = Shape { noun: "a step", keys: &[&[
        required("id", Name, "The name that `${{ setup.ID.output }}` uses."),
        DESCRIPTION,
        optional("application_slug", Name, "Another application than the suite's."),
        optional("application_version", Name, "The version of that application."),
    ], CALL]};

    static A_STEP: Kind = Object(&STEP);
    static A_PARAMETER: Kind = Object(&PARAMETER);
    const DESCRIPTION: Key = optional("description", Scalar, "Free text.");
    const SETUP: Key = optional("setup", List(&A_STEP), "Commands whose outputs later commands take as input.");
    const CALL: &[Key] = &[
        required("command_name", Name, "The command to run."),
        optional("input_parameters", List(&A_PARAMETER), "One entry for every parameter of the command."),
        optional("timeout_seconds", Number, "How long the command may run. The default is 600."),
        optional("cache", Bool, "`false` runs it every time."),
    ];

    static PARAMETER: Shape = Shape { noun: "a parameter", keys: &[&[
        required("name", Name, "The parameter's name in the command's spec."),
        optional("type", Word(&["str", "int", "float", "bool", "external_file", "internal_file", "step_output"]),
            "How the value is sent. Without it, the command's own type decides."),
        required("value", Scalar, "The value, a path relative to the suite, a file's content, or a step's output."),
        optional("upload_filename", Name, "The name that the command sees a file under. The default is `<name>.cif`."),
        DESCRIPTION,
    ]]};

    static CHECK: Shape = Shape { noun: "a check", keys: &[&[
        required("result_type", Choice(&[
            ("status", Shape { noun: "a `status` check", keys: &[&[
                required("expected", Word(&["successful", "failed", "warning"]), "How the command should end."),
            ]]}),
            ("cif_value", Shape { noun: "a `cif_value` check", keys: &[ENTRY, PLACE, &[
                required("test_type", Choice(&[MATCH, NON_MATCH, WITHIN, AT_LEAST, AT_MOST, CONTAIN, REGEX, PRESENT, MISSING]), TEST),
            ]]}),
            ("cif_loop_value", Shape { noun: "a `cif_loop_value` check", keys: &[ENTRY, PLACE, &[
                required("test_type", Choice(&[MATCH, LOOP_NON_MATCH, WITHIN, AT_LEAST, AT_MOST, CONTAIN, REGEX, PRESENT, MISSING, ROW_COUNT]), TEST),
                optional("row_lookup", List(&Object(&LOOKUP)), "Conditions that together select the row."),
                optional("rows", Word(&["all", "any"]), "Test all or any of the selected rows, and not exactly one."),
            ]]}),
            ("cif_compare", Shape { noun: "a `cif_compare` check", keys: &[PLACE, &[
                required("reference", Name, "The CIF to compare the output with, relative to the suite."),
                optional("entries", Texts, "Compare only the names that match these patterns, such as `_cell.*`."),
                optional("ignore", Texts, "Leave out the names that match these patterns."),
                optional("relative_deviation", Number, "How far a number may be off, as a fraction of the reference's."),
                DEVIATION,
                SU,
            ]]}),
            ("text", Shape { noun: "a `text` check", keys: &[&[
                required("test_type", Choice(&[TEXT_MATCH, CONTAIN, REGEX]), TEST),
                optional("source", Word(&["stdout", "stderr", "error"]), "The text to test, unless `output` is given."),
                optional("output", Name, "The output file to test, unless `source` is given."),
            ]]}),
        ]), "What kind of check this is."),
        DESCRIPTION,
    ]]};

    static LOOKUP: Shape = Shape { noun: "a row lookup", keys: &[&[
        required("row_entry_name", Name, "A column of the same loop."),
        required("row_entry_value", Expectation, "The value that the row has in that column."),
    ]]};

    const TEST: &str = "What to test.";
    const ENTRY: &[Key] = &[required("cif_entry_name", Name, "The data name, with its underscore.")];
    const PLACE: &[Key] = &[
        optional("data_block", Name, "The block to read. The default is the first that has the name."),
        optional("output", Name, "One of several outputs. The default is the output CIF."),
    ];
    const DEVIATION: Key = optional("allowed_deviation", Number, "How far a number may be off.");
    const SU: Key = optional("allowed_su", Number, "How far a number may be off, in its own standard uncertainties.");
    const MIN: Key = optional("min_value", Bound, "The lowest number that passes.");
    const MAX: Key = optional("max_value", Bound, "The highest number that passes.");
    const FORBIDDEN: Key = optional("forbidden_value", Expectation, "The value that it must not have.");

    type Test = (&'static str, Shape);
    const MATCH: Test = ("match", Shape { noun: "a `match` test", keys: &[&[
        required("expected_value", Expectation, "Quoted, it is text. Unquoted, an equal number passes too."),
    ]]});
    const TEXT_MATCH: Test = ("match", Shape { noun: "a `match` test", keys: &[&[
        required("expected_value", Scalar, "The whole text, apart from white space around it."),
    ]]});
    const NON_MATCH: Test = ("non-match", Shape { noun: "a `non-match` test", keys: &[&[Key { required: true, ..FORBIDDEN }]] });
    const LOOP_NON_MATCH: Test = ("non-match", Shape { noun: "a `non-match` test", keys: &[&[
        FORBIDDEN,
        optional("expected_value", Expectation, "Another spelling of `forbidden_value`."),
    ]]});
    const WITHIN: Test = ("within", Shape { noun: "a `within` test", keys: &[&[
        optional("expected_value", Number, "The middle of the range."), DEVIATION, SU, MIN, MAX,
    ]]});
    const AT_LEAST: Test = ("at_least", Shape { noun: "an `at_least` test", keys: &[&[Key { required: true, ..MIN }]] });
    const AT_MOST: Test = ("at_most", Shape { noun: "an `at_most` test", keys: &[&[Key { required: true, ..MAX }]] });
    const CONTAIN: Test = ("contain", Shape { noun: "a `contain` test", keys: &[&[
        required("expected_value", Scalar, "Text that must occur in it, in the same letter case."),
    ]]});
    const REGEX: Test = ("regex", Shape { noun: "a `regex` test", keys: &[&[
        required("pattern", Name, "A regular expression that must match somewhere in it."),
    ]]});
    const PRESENT: Test = ("present", Shape { noun: "a `present` test", keys: &[&[
        optional("allow_unknown", Bool, "Whether `?` and `.` count as present."),
    ]]});
    const MISSING: Test = ("missing", Shape { noun: "a `missing` test", keys: &[] });
    const ROW_COUNT: Test = ("row_count", Shape { noun: "a `row_count` test", keys: &[&[
        optional("expected_value", Number, "The number of selected rows."), DEVIATION, MIN, MAX,
    ]]});
}

pub use table::{CASE, SUITE};

impl Shape {
    pub fn own_keys(&'static self) -> impl Iterator<Item = &'static Key> + Clone {
        self.keys.iter().copied().flatten()
    }

    pub fn choice(&'static self) -> Option<(&'static Key, &'static [(&'static str, Shape)])> {
        self.own_keys().find_map(|key| {
            if let Kind::Choice(variants) = key.kind { Some((key, variants)) } else { None }
        })
    }

    /// This shape and all that its choices lead to. With `nested`, also those of its values.
    pub fn family(&'static self, nested: bool) -> Vec<&'static Shape> {
        let mut shapes = vec![self];
        for key in self.own_keys() {
            let mut kind = &key.kind;
            while let Kind::List(inner)
            | Kind::NonEmptyList(inner)
            | Kind::Named(inner)
            | Kind::OrMap(_, inner) = kind
            {
                kind = inner;
            }
            match kind {
                Kind::Choice(variants) => {
                    shapes.extend(variants.iter().flat_map(|(_, shape)| shape.family(nested)))
                }
                Kind::Object(shape) if nested => shapes.extend(shape.family(nested)),
                _ => {}
            }
        }
        shapes
    }
}

impl Key {
    /// Whether nothing after the colon is as good as leaving the key out. Never so for a key that
    /// could narrow a check.
    pub fn may_be_blank(&self) -> bool {
        matches!(
            self.name,
            "description" | "manual_precondition" | "input_parameters" | "setup" | "env" | "matrix"
        )
    }
}

impl Kind {
    /// The accepted words, if it takes a word.
    pub fn words(&self) -> impl Iterator<Item = &'static str> + Clone + use<> {
        let (words, variants): (&[_], &[_]) = match *self {
            Kind::Word(words) => (words, &[]),
            Kind::Choice(variants) => (&[], variants),
            _ => (&[], &[]),
        };
        words.iter().copied().chain(variants.iter().map(|(word, _)| *word))
    }
}
