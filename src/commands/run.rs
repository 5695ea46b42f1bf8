//! `run`: compile, then execute.

use super::watch::Watcher;
use super::{compile, execute, reports};
use crate::cli::{Format, RunArgs};
use crate::config::{Config, relative};
use crate::output;
use anyhow::Result;
use compiler::Compiled;
use executor::report::Exit;
use executor::report::terminal::Terminal;
use executor::{CheckAddress, Renewal};
use plan::file::Plan;
use plan::glob::FileGlob;
use std::collections::BTreeMap;
use std::sync::Arc;

pub fn run(args: &RunArgs) -> Result<Exit> {
    execute::catch_signals()?;
    if !args.watch {
        return once(args, None);
    }
    let mut watcher = Watcher::new()?;
    watcher.ignore(
        reports::written_paths(&args.execution)
            .chain([&args.compile.output, &args.execution.log_dir]),
    );
    // With nothing to watch yet, an error would never get mended.
    once(args, Some(&mut watcher))?;
    while !executor::is_interrupted() {
        output::remark("Watching for changes. Ctrl-C ends it.");
        if let Some(path) = watcher.wait() {
            output::remark(&format!(
                "\n{} changed",
                plan::text::printable(&relative(&path).to_string_lossy())
            ));
            once(args, Some(&mut watcher)).unwrap_or_else(|error| output::complain(&error));
        }
    }
    Ok(Exit::Interrupted)
}

fn once(args: &RunArgs, mut watcher: Option<&mut Watcher>) -> Result<Exit> {
    let sources = &args.compile.sources;
    compile::remove_plan(&args.compile.output)?;
    reports::prepare_run(&args.execution)?;
    let config = Config::load(&sources.config)?;
    let mut options = compile::options(sources, &config);
    options.paths.extend(args.test_location.iter().cloned());
    options.updating_references = args.update_references;
    // A plan that holds the old references must not be left for `execute`.
    let path = (!args.update_references).then_some(args.compile.output.as_path());
    let (compiled, plan) = compile::build(&options, sources, path)?;
    if let Some(watcher) = &mut watcher {
        watcher.ignore([&config.cache_folder(args.execution.cache_dir.as_deref())]);
        watcher.watch(
            compiled.watched.iter().cloned().chain(config.path.as_deref().map(FileGlob::all_of)),
        )?;
    }
    let Some(plan) = plan.map(Arc::new) else { return Ok(Exit::BadInput) };
    let mut settings = config.settings(&args.execution, &plan)?;
    if args.update_references {
        settings.renewals = renewals(&compiled, &plan);
    }
    if let Some(watcher) = watcher {
        watcher.watch(executor::fingerprinted_files(&settings))?;
    }
    // Standard output holds one JSON document already.
    let is_taken = matches!(sources.format, Format::Json | Format::Sarif);
    let out: Box<dyn std::io::Write> =
        if is_taken { Box::new(anstream::stderr()) } else { Box::new(anstream::stdout()) };
    execute::execute_plan(
        &plan,
        &settings,
        &args.execution,
        Terminal::new(out, args.execution.reports.verbose),
    )
}

fn renewals(compiled: &Compiled, plan: &Plan) -> Vec<Renewal> {
    let suites: BTreeMap<_, _> = plan.suites().iter().map(|suite| &suite.path).zip(0..).collect();
    let mut by_path: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for reference in &compiled.references {
        let address = CheckAddress {
            suite: suites[&reference.suite],
            case: reference.case,
            check: reference.check,
        };
        by_path.entry(&reference.real_path).or_default().push(address);
    }
    by_path
        .into_iter()
        .map(|(path, checks)| Renewal {
            path: relative(path),
            is_input: compiled.inputs.contains(path),
            checks,
        })
        .collect()
}
