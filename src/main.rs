//! The `qcrbox-suite` command: arguments, configuration and wiring. Rules and verdicts live in the
//! other crates.

mod cli;
mod commands;
mod config;
mod console;
mod github;
mod mapped;
mod outputs;

use clap::{CommandFactory, Parser};
use cli::{Cli, Command};
use executor::report::Exit;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    executor::process::supervise_if_asked();
    let cli = Cli::try_parse().unwrap_or_else(|error| {
        // A compile that fails on its arguments must not leave an older plan either.
        if let Some(path) = cli::intended_plan().filter(|_| error.use_stderr()) {
            let _ = outputs::Outputs::default().with_plan(&path).remove_older(|_| false);
        }
        error.exit()
    });
    if cli.trace {
        console::start_tracing();
    }
    let exit = match cli.command {
        Command::Run(args) => commands::run::run(&args),
        Command::Validate(args) => commands::compile::validate(&args),
        Command::Compile(args) => commands::compile::compile(&args),
        Command::Execute(args) => commands::execute::execute(&args),
        Command::Merge(args) => commands::merge::merge(&args),
        Command::Init(args) => commands::init::init(&args),
        Command::Query(args) => commands::query::query(&args),
        Command::Inspect(args) => commands::inspect::inspect(&args),
        Command::Diff(args) => commands::diff::diff(&args),
        Command::Cache(args) => commands::cache::cache(&args),
        Command::Explain(args) => commands::reference::explain(&args),
        Command::Schema(args) => commands::reference::schema(&args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "qcrbox-suite", &mut script);
            console::data(&String::from_utf8_lossy(&script)).map(|()| Exit::Passed)
        }
    };
    std::process::exit(exit.unwrap_or_else(|error| console::complain(&error)) as i32);
}
