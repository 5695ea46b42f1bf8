//! The shapes of a suite, down to its checks.

use crate::checks::{KINDS, NOTATION};
use crate::format::Kind::{self, *};
use crate::format::{DESCRIPTION, Key, ParameterType, Shape, Vocabulary, keys, optional, required};

#[rustfmt::skip]
pub static SUITE: Shape = Shape { noun: "a suite", keys: &[&[
    required(keys::APPLICATION_SLUG, Name, "The `slug` in the application's spec."),
    required(keys::APPLICATION_VERSION, Name, "The `version` in the application's spec."),
    DESCRIPTION,
    optional(keys::ENV, Named(&Scalar), "Values for `${{ env.NAME }}`, which `--var NAME=VALUE` overrides."),
    NOTATION,
    optional(keys::DICTIONARY, Name, "A DDLm dictionary, relative to the suite, whose aliases `notation: any` also knows."),
    SETUP,
    required(keys::TEST_CASES, NonEmptyList(&Object(&CASE)), "The cases, at least one."),
]]};

#[rustfmt::skip]
pub static CASE: Shape = Shape { noun: "a case", keys: &[&[
    required(keys::NAME, Name, "A name that no other case in the file has."),
    DESCRIPTION,
    optional(keys::MANUAL_PRECONDITION, Texts, "What must be set up by hand. Shown when the case cannot run."),
    optional(keys::MATRIX, Named(&OrMap(&NonEmptyList(&OrMap(&Scalar, &Named(&Scalar))), &Object(&GLOB))),
        "Lists of values for `${{ matrix.NAME }}`. Each combination is a case."),
    optional(keys::EXCLUDE, NonEmptyList(&CONDITION), "Combinations of the matrix to leave out."),
    optional(keys::TAGS, Texts, "Words that `--tag` and `--exclude-tag` select it by."),
    optional(keys::KNOWN_FAILURE, OrList(&MARK, &MARKS), "Why it is expected to fail. It then fails the run only if it passes, or cannot be run."),
    optional(keys::SKIP, OrList(&MARK, &MARKS), "Why it is not to be run."),
    NOTATION,
    SETUP,
], CALL, &[
    required(keys::EXPECTED_RESULTS, NonEmptyList(&Object(&CHECK)), "The checks, at least one."),
]]};

static CONDITION: Kind = Named(&Texts);
static MARK: Kind = OrMap(&Name, &CONDITIONAL_MARK);
static MARKS: Kind = NonEmptyList(&CONDITIONAL_MARK);

#[rustfmt::skip]
static CONDITIONAL_MARK: Kind = Object(&Shape { noun: "a reason with its condition", keys: &[&[
    required(keys::REASON, Name, "Why."),
    required(keys::WHEN, Named(&Texts), "Names of the matrix, each with the value or the values for which this holds."),
]]});

#[rustfmt::skip]
static GLOB: Shape = Shape { noun: "a matrix of files", keys: &[&[
    required(keys::FILES, Name, "A pattern such as `cifs/*.cif`, relative to the suite."),
]]};

#[rustfmt::skip]
static STEP: Shape = Shape { noun: "a step", keys: &[&[
    required(keys::ID, Name, "The name that `${{ setup.ID.output }}` uses."),
    DESCRIPTION,
], APPLICATION, CALL]};

#[rustfmt::skip]
const APPLICATION: &[Key] = &[
    optional(keys::APPLICATION_SLUG, Name, "Another application than the suite's."),
    optional(keys::APPLICATION_VERSION, Name, "The version of that application."),
];

/// The `result_type` of a check that calls a command.
pub const COMMAND: &str = "command";

#[rustfmt::skip]
pub static CHECK: Shape = Shape { noun: "a check", keys: &[&[
    required(keys::RESULT_TYPE, Choice(&ALL_KINDS), "What kind of check this is."), DESCRIPTION, NOTATION,
]]};

#[rustfmt::skip]
static CHECK_OF_COMMAND: Shape = Shape { noun: "a check", keys: &[&[
    required(keys::RESULT_TYPE, Choice(&KINDS), "What kind of check this is."), DESCRIPTION, NOTATION,
]]};

#[rustfmt::skip]
const COMMAND_CHECK: Shape = Shape { noun: "a `command` check", keys: &[APPLICATION, CALL, &[
    required(keys::EXPECTED_RESULTS, NonEmptyList(&A_CHECK_OF_COMMAND), "The checks of that command's result."),
]]};

static ALL_KINDS: [(&str, Shape); KINDS.len() + 1] = {
    let mut all = [(COMMAND, COMMAND_CHECK); KINDS.len() + 1];
    all.split_at_mut(KINDS.len()).0.copy_from_slice(&KINDS);
    all
};

static A_CHECK_OF_COMMAND: Kind = Object(&CHECK_OF_COMMAND);
static A_STEP: Kind = Object(&STEP);
static A_PARAMETER: Kind = Object(&PARAMETER);

const SETUP: Key =
    optional(keys::SETUP, List(&A_STEP), "Commands whose outputs later commands take as input.");

#[rustfmt::skip]
const CALL: &[Key] = &[
    required(keys::COMMAND_NAME, Name, "The command to run."),
    optional(keys::INPUT_PARAMETERS, List(&A_PARAMETER), "One entry for every parameter of the command."),
    optional(keys::TIMEOUT_SECONDS, Number, "How long the command may run. The default is 600."),
    optional(keys::CACHE, Bool, "`false` runs it every time."),
];

#[rustfmt::skip]
static PARAMETER: Shape = Shape { noun: "a parameter", keys: &[&[
    required(keys::NAME, Name, "The parameter's name in the command's spec."),
    optional(keys::TYPE, Word(ParameterType::WORDS), "How the value is sent. Without it, the command's own type decides."),
    required(keys::VALUE, Scalar, "The value, a path relative to the suite, a file's content, or a step's output."),
    optional(keys::UPLOAD_FILENAME, Name, "The name that the command sees a file under. The default is `<name>.cif`."),
    DESCRIPTION,
]]};
