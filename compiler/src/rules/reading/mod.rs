//! Mistakes that stop a file from being read or expanded. The readers raise them.

pub mod empty_glob;
pub mod matrix_condition;
pub mod sbml_case;
pub mod sbml_selection;
pub mod too_large;
pub mod unknown_variable;
pub mod yaml_syntax;
