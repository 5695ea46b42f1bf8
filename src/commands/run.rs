//! `run`: compile, then execute.

use super::watch::Watcher;
use super::{compile, execute};
use crate::cli::{Format, RunArgs, Updating};
use crate::config::relative;
use crate::console;
use crate::outputs::{Outputs, among};
use anyhow::Result;
use clap::ValueEnum;
use compiler::{Compiled, References, UsedElsewhere};
use executor::outcome::ReferenceChange;
use executor::report::Exit;
use executor::report::terminal::{self, Terminal};
use executor::run::{CheckAddress, Consent, ReferenceUpdate};
use plan::file::Plan;
use plan::glob::FileGlob;
use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::Arc;

pub fn run(args: &RunArgs) -> Result<Exit> {
    anyhow::ensure!(
        args.update_references != Some(Updating::Ask) || std::io::stdin().is_terminal(),
        "--update-references=ask needs a terminal to ask on; look at the changes with --dry-run instead"
    );
    execute::catch_signals()?;
    if !args.watch {
        return once(args, None);
    }
    let mut watcher = Watcher::new()?;
    watcher.ignore(outputs(args).paths().chain(args.execution.folders()));
    // What we print may go to a file among the sources.
    watcher.ignore(["/dev/stdout", "/dev/stderr"].map(std::path::Path::new));
    // With nothing to watch yet, an error would never get mended.
    once(args, Some(&mut watcher))?;
    while !executor::process::is_interrupted() {
        console::remark("Watching for changes. Ctrl-C ends it.");
        if let Some(path) = watcher.wait() {
            console::remark(&format!(
                "\n{} changed",
                plan::text::printable(&relative(&path).to_string_lossy())
            ));
            once(args, Some(&mut watcher)).unwrap_or_else(|error| console::complain(&error));
        }
    }
    Ok(Exit::Interrupted)
}

fn outputs(args: &RunArgs) -> Outputs<'_> {
    Outputs::of_execution(&args.execution).with_plan(&args.compile.output)
}

fn once(args: &RunArgs, mut watcher: Option<&mut Watcher>) -> Result<Exit> {
    let sources = &args.compile.sources;
    let given: Vec<_> =
        sources.paths.iter().chain(&args.test_location).cloned().map(split_case).collect();
    let paths: Vec<_> = given.iter().map(|(path, _)| path.clone()).collect();
    let baseline = super::reports::baseline(&args.execution.reports)?;
    let outputs = outputs(args);
    if let Some(absent) = paths.iter().chain(&sources.config.path).find(|path| !path.exists()) {
        // A slip of the hand costs no plan. Older reports go, since they would pass for this run's.
        let reports = Outputs::of_execution(&args.execution);
        reports.check()?;
        reports.remove_older(among(&paths))?;
        let shown = absent.display().to_string();
        if args.update_references.is_some() && Updating::from_str(&shown, true).is_ok() {
            anyhow::bail!("cannot find {shown}; did you mean `--update-references={shown}`?");
        }
        anyhow::bail!("cannot find {shown}; check the path");
    }
    let references = if args.update_references.is_some() {
        References::ToBeWritten
    } else {
        References::MayBeMissing
    };
    let (config, compiled, spool) = compile::compile_for(&outputs, sources, paths, references)?;
    let unused = config.passed_over(&sources.config, &compiled.configurations);
    // A plan that holds the old references must not be left for `execute`.
    let path = args.update_references.is_none().then_some(args.compile.output.as_path());
    let (compiled, plan) = compile::write_plan(compiled, spool, sources, path)?;
    // Its `cache: false` or its fingerprints would not count.
    if let Some(complaint) = unused {
        anyhow::bail!(complaint);
    }
    if let Some(watcher) = &mut watcher {
        watcher.ignore([config.cache_folder(args.execution.cache_dir.as_deref()).as_path()]);
        watcher.watch(
            compiled.watched.iter().cloned().chain(config.path.as_deref().map(FileGlob::all_of)),
        )?;
    }
    let Some(plan) = plan.map(Arc::new) else { return Ok(Exit::BadInput) };
    let mut settings = config.settings(&args.execution, &plan)?;
    settings.options.deny_warnings = sources.deny_warnings;
    settings.selection.filters.extend(filters(&given, &compiled));
    // The compiler has applied them to SBML cases.
    if plan.suites().iter().any(|suite| suite.source.is_some()) {
        settings.selection.tags = sources.tags.filter();
    }
    let mut view = args.execution.view();
    if let Some(updating) = args.update_references {
        let options = &mut settings.options;
        let is_any_replaced = updating != Updating::Missing
            && compiled.references.iter().any(|reference| reference.real_path.exists());
        let elsewhere = match is_any_replaced {
            true => compiler::used_elsewhere(&compile::options(sources, &config), &compiled)?,
            false => UsedElsewhere::default(),
        };
        options.reference_updates = reference_updates(&compiled, &elsewhere, &plan);
        options.reference_updates.retain(|update| {
            updating != Updating::Missing || update.content.is_none() && !update.path.exists()
        });
        options.consent = match updating {
            _ if args.execution.dry_run => Consent::None,
            Updating::All | Updating::Missing => Consent::All,
            Updating::Ask => Consent::Ask(ask),
        };
        // Only a command's output can tell what would change.
        (options.dry_run, options.explain) = (false, args.execution.explain);
        view.shows_progress &= updating != Updating::Ask;
    }
    settings.project.outputs.push(args.compile.output.clone());
    if let Some(watcher) = &mut watcher {
        watcher.watch(executor::backend::fingerprinted_files(&settings.backends))?;
    }
    // Standard output holds one JSON document already.
    let is_taken = matches!(sources.format, Format::Json | Format::Sarif);
    let out: Box<dyn std::io::Write> =
        if is_taken { Box::new(anstream::stderr()) } else { console::stdout() };
    execute::execute_plan(
        &plan,
        &settings,
        &args.execution,
        Terminal::new(out, view),
        baseline.as_ref(),
        |execution| {
            watcher.into_iter().for_each(|watcher| watcher.follow(execution.observed_paths()))
        },
    )
}

fn ask(change: &ReferenceChange) -> bool {
    console::remark(&format!("\n{}Write it? [y/N]", terminal::reference_change(change)));
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer).is_ok()
        && matches!(&*answer.trim().to_lowercase(), "y" | "yes")
}

/// Takes `FILE::NAME` apart.
fn split_case(given: PathBuf) -> (PathBuf, Option<String>) {
    match given.to_str().filter(|_| !given.exists()).and_then(|text| text.split_once("::")) {
        Some((file, name)) => (file.into(), Some(name.into())),
        None => (given, None),
    }
}

/// Beside a `FILE::NAME`, any other path is a filter too, so that all of it runs.
fn filters(given: &[(PathBuf, Option<String>)], compiled: &Compiled) -> Vec<String> {
    let mut filters = Vec::new();
    for (path, case) in given.iter().filter(|_| given.iter().any(|(_, case)| case.is_some())) {
        let real = path.canonicalize().unwrap_or_default();
        let suites = compiled.names.iter().filter(|(suite, _)| suite.starts_with(&real));
        filters.extend(
            suites.map(|(_, suite)| format!("{suite}::{}", case.as_deref().unwrap_or_default())),
        );
    }
    filters
}

fn reference_updates(
    compiled: &Compiled,
    elsewhere: &UsedElsewhere,
    plan: &Plan,
) -> Vec<ReferenceUpdate> {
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
        .map(|(path, checks)| ReferenceUpdate {
            path: relative(path),
            content: ReferenceUpdate::content_of(path),
            is_input: compiled.inputs.contains(path) || elsewhere.inputs.contains(path),
            is_shared: path.exists() && elsewhere.references.contains(path),
            checks,
        })
        .collect()
}
