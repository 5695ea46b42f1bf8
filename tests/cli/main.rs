//! Tests of the real binary, in one test program so that it is linked once.

#[path = "../common/mod.rs"]
mod common;

mod cache;
mod checks;
mod compile;
mod containers;
mod debugging;
mod differences;
mod docs;
mod edit_loop;
mod endings;
mod faults;
mod formats;
mod known_failures;
mod known_faults;
mod limits;
mod local;
mod many_machines;
mod notation;
mod observed;
mod on_demand;
mod ordinary_files;
mod other_outputs;
mod page;
mod peers;
mod real_suites;
mod relative;
mod reports;
mod sbml;
mod selection;
mod server;
mod services;
mod specs;
mod stack_endings;
mod stale_passes;
mod steps;
mod stochastic;
mod structures;
mod tools;
mod users_files;
mod verdicts;
