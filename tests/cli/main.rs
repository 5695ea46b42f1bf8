//! Tests of the real binary, in one test program so that it is linked once.

#[path = "../common/mod.rs"]
mod common;

mod cache;
mod checks;
mod compile;
mod docs;
mod edit_loop;
mod faults;
mod formats;
mod limits;
mod local;
mod many_machines;
mod ordinary_files;
mod peers;
mod real_suites;
mod reports;
mod sbml;
mod server;
mod specs;
mod steps;
mod tools;
mod verdicts;
