//! The sizes past which input is refused. Each is far above real use, and together they keep a
//! run within 4 GB of memory.

pub const SUITE_BYTES: u64 = 64 << 20;
pub const YAML_DEPTH: usize = 64;
pub const YAML_NODES: usize = 5_000_000;
/// The entries of one list, or the keys and values of one mapping.
pub const YAML_ENTRIES: usize = 1_000_000;
/// What the aliases of one file may add to it, in bytes of memory.
pub const ALIAS_BYTES: usize = 256 << 20;
/// The cases of one suite, with every matrix expanded.
pub const SUITE_CASES: usize = 200_000;
/// The same for all suites of a run.
pub const RUN_CASES: usize = 500_000;
/// Each case's checks and the steps that it can see, added up over a run.
pub const RUN_CHECKS_AND_STEPS: usize = 20_000_000;
/// What differs between the cases of a run, with matrices and variables filled in.
pub const EXPANDED_BYTES: usize = 512 << 20;
/// One value with its variables filled in.
pub const INTERPOLATED_BYTES: usize = 1 << 20;
/// The steps that one case can see.
pub const STEPS: usize = 1000;
/// An input, a reference or an output.
pub const FILE_BYTES: u64 = 512 << 20;
/// What one command prints on one stream.
pub const STREAM_BYTES: u64 = 256 << 20;
/// One part of a plan, a cache or a report, as any release may have stored it.
pub const STORED_BYTES: u64 = 1 << 30;
