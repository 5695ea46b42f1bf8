//! Layer 2: one file as a whole, and the disk.

pub mod boolean_as_int;
pub mod check_source;
pub mod contradiction;
pub mod data_name;
pub mod duplicate_case;
pub mod duplicate_parameter;
pub mod duplicate_step;
pub mod empty_text;
pub mod forbidden_path;
pub mod invalid_cif;
pub mod invalid_pattern;
pub mod invalid_reference;
pub mod json_pointer;
pub mod key_combination;
pub mod missing_file;
pub mod parameter_value;
pub mod range;
pub mod row_lookup;
pub mod status_warning;
pub mod step_application;
pub mod step_cycle;
pub mod structure_word;
pub mod timeout;
pub mod unknown_step;
pub mod unused_step;
pub mod upload_name;
