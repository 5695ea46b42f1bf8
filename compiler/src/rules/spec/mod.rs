//! Layer 3: the application's spec.

pub mod invalid_spec;
pub mod invalid_value;
pub mod missing_parameter;
pub mod no_cif_output;
pub mod output_name;
pub mod parameter_type;
pub mod repeated_spec_key;
pub mod similar_application;
pub mod split_argument;
pub mod unknown_application;
pub mod unknown_command;
pub mod unknown_output;
pub mod unknown_parameter;
