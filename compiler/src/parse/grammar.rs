//! The shapes of a suite, down to its checks.

use crate::checks::CHECK;
use crate::format::Kind::{self, *};
use crate::format::{DESCRIPTION, Key, ParameterType, Shape, Vocabulary, keys, optional, required};

#[rustfmt::skip]
pub static SUITE: Shape = Shape { noun: "a suite", keys: &[&[
    required(keys::APPLICATION_SLUG, Name, "The `slug` in the application's spec."),
    required(keys::APPLICATION_VERSION, Name, "The `version` in the application's spec."),
    DESCRIPTION,
    optional(keys::ENV, Named(&Scalar), "Values for `${{ env.NAME }}`, which `--var NAME=VALUE` overrides."),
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
    SETUP,
], CALL, &[
    required(keys::EXPECTED_RESULTS, NonEmptyList(&Object(&CHECK)), "The checks, at least one."),
]]};

#[rustfmt::skip]
static GLOB: Shape = Shape { noun: "a matrix of files", keys: &[&[
    required(keys::FILES, Name, "A pattern such as `cifs/*.cif`, relative to the suite."),
]]};

#[rustfmt::skip]
static STEP: Shape = Shape { noun: "a step", keys: &[&[
    required(keys::ID, Name, "The name that `${{ setup.ID.output }}` uses."),
    DESCRIPTION,
    optional(keys::APPLICATION_SLUG, Name, "Another application than the suite's."),
    optional(keys::APPLICATION_VERSION, Name, "The version of that application."),
], CALL]};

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
