//! The sizes past which input is refused. Each is far above real use.

pub const SUITE_BYTES: u64 = 128 << 20;
pub const YAML_DEPTH: usize = 64;
pub const YAML_NODES: usize = 16_000_000;
/// The entries of one list, or the keys and values of one mapping.
pub const YAML_ENTRIES: usize = 1_000_000;
/// What the aliases of one file may add to it, in bytes of memory.
pub const ALIAS_BYTES: usize = 256 << 20;
/// The cases of one suite, with every matrix expanded.
pub const SUITE_CASES: usize = 200_000;
/// One value with its variables filled in.
pub const INTERPOLATED_BYTES: usize = 1 << 20;
/// The steps that one case can see.
pub const STEPS: usize = 1000;
/// An input, a reference or an output.
pub const FILE_BYTES: u64 = 1 << 30;
