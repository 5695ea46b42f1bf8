//! `execute`, and the half of `run` that does the same.

use super::reports::{self, Baseline};
use crate::cli::{ExecuteArgs, ExecutionArgs};
use crate::config::Config;
use crate::console;
use crate::outputs::{Outputs, among};
use anyhow::{Context, Result, ensure};
use executor::outcome::Event;
use executor::report::terminal::Terminal;
use executor::report::{self, Exit, Report};
use executor::run::{Execution, Settings};
use plan::file::Plan;
use plan::text::count;
use std::sync::Arc;

pub fn execute(args: &ExecuteArgs) -> Result<Exit> {
    let (outputs, is_input) =
        (Outputs::of_execution(&args.execution), among(std::slice::from_ref(&args.plan)));
    let baseline = reports::baseline(&args.execution.reports)?;
    outputs.check()?;
    outputs.remove_older(&is_input)?;
    outputs.refuse_inputs(is_input)?;
    let plan = Arc::new(open_plan(&args.plan)?);
    let mut settings = Config::load(&args.config)?.settings(&args.execution, &plan)?;
    settings.options.deny_warnings = args.deny_warnings;
    settings.selection.tags = args.tags.filter();
    catch_signals()?;
    execute_plan(
        &plan,
        &settings,
        &args.execution,
        Terminal::new(console::stdout(), args.execution.view()),
        baseline.as_ref(),
        |_| {},
    )
}

pub fn open_plan(path: &std::path::Path) -> Result<Plan> {
    ensure!(
        path.exists(),
        "there is no plan at {}; `qcrbox-suite compile` writes one, and `run` needs none",
        path.display()
    );
    ensure!(
        path.is_file(),
        "{} is not a plan; use `qcrbox-suite run` for suites and folders",
        path.display()
    );
    Plan::open(path).with_context(|| path.display().to_string())
}

/// The first signal stops and cleans up. The second exits at once, and our commands end with us.
pub fn catch_signals() -> Result<()> {
    let on_first =
        || console::remark("\nStopping and cleaning up. Interrupt again to exit at once.");
    let on_second = || std::process::exit(Exit::Interrupted as i32);
    executor::process::catch_signals(on_first, on_second).context("cannot catch signals")
}

pub fn execute_plan(
    plan: &Arc<Plan>,
    settings: &Settings,
    args: &ExecutionArgs,
    mut terminal: Terminal,
    baseline: Option<&Baseline>,
    afterwards: impl FnOnce(&Execution),
) -> Result<Exit> {
    if args.zip.is_some() {
        report::check_zip_names(plan.suites())?;
    }
    if let Some(file) = args.save_outputs.as_ref().filter(|path| path.exists() && !path.is_dir()) {
        anyhow::bail!("{} is a file; give --save-outputs a folder", file.display());
    }
    let mut execution = match args.repeat {
        None => executor::run::execute(plan, settings, &mut |event| terminal.observe(event))?,
        Some(times) => repeat(plan, settings, times.get(), &mut terminal)?,
    };
    afterwards(&execution);
    if settings.options.dry_run {
        terminal.finish_dry_run(&execution.report);
        let summary = execution.report.summary;
        return Ok(if summary.failed > 0 {
            Exit::CheckFailed
        } else if summary.error + summary.blocked > 0 {
            Exit::NotAllRan
        } else {
            Exit::Passed
        });
    }
    if let Some(baseline) = baseline {
        let cases = plan
            .suites()
            .iter()
            .flat_map(|suite| suite.case_names.iter().map(|name| (&*suite.path, &**name)));
        baseline.apply(&mut execution.report, cases);
    }
    let kept = settings.options.foreground.iter().filter(|folder| folder.exists());
    kept.for_each(|folder| {
        execution.report.run.remarks.note(format!("its folder is kept as {}", folder.display()))
    });
    // One file that cannot be written does not cost the others.
    let saved = save_outputs(&mut execution, args);
    let exit = reports::finish(&execution.report, &args.reports, terminal);
    if !executor::process::is_interrupted() && args.repeat.is_none() {
        // Freeing ten thousand cases takes longer than answering them from the cache.
        std::thread::spawn(|| drop(execution));
    }
    saved.and(exit)
}

/// Returns the first run that was red, or else the last, with the report of them all.
fn repeat(
    plan: &Arc<Plan>,
    settings: &Settings,
    times: usize,
    terminal: &mut Terminal,
) -> Result<Execution> {
    let mut settings = settings.clone();
    let (mut reports, mut kept): (Vec<Report>, Option<Execution>) = (Vec::new(), None);
    while reports.len() < times {
        let mut observe = |event: Event| {
            if !matches!(event, Event::Concluded(_)) {
                terminal.observe(event);
            }
        };
        let execution = executor::run::execute(plan, &settings, &mut observe)?;
        let is_red = |execution: &Execution| execution.report.exit() != Exit::Passed;
        let must_stop =
            execution.report.run.interrupted || settings.options.fail_fast && is_red(&execution);
        // The first run changes which cases count as failed.
        settings.selection.only =
            Some(execution.report.cases.iter().map(|case| case.index).collect());
        settings.backends.sbml.seed = settings.backends.sbml.seed.wrapping_add(1);
        reports.push(execution.report.clone());
        kept = kept.filter(is_red).or(Some(execution));
        if must_stop {
            break;
        }
    }
    let mut execution = kept.expect("it ran at least once");
    execution.report = report::combine_repeats(&reports);
    execution.report.cases.iter().for_each(|case| terminal.case(case));
    Ok(execution)
}

fn save_outputs(execution: &mut Execution, args: &ExecutionArgs) -> Result<()> {
    if let Some(path) = &args.zip {
        let written = report::write_zip(path, &execution.report, execution)
            .with_context(|| format!("cannot write {}", path.display()))?;
        execution.report.run.collected = written > 0;
        execution.report.run.remarks.notes.push(format!(
            "{} holds {}",
            path.display(),
            count(written, "output")
        ));
    }
    if let Some(folder) = &args.save_outputs {
        let in_the_way = report::save_outputs(folder, &execution.report, execution)
            .with_context(|| format!("cannot write to {}", folder.display()))?;
        let run = &mut execution.report.run;
        let left = |path: &std::path::PathBuf| {
            format!(
                "{} is not as we wrote it, so it was not replaced; move it away",
                path.display()
            )
        };
        run.remarks.warnings.extend(in_the_way.iter().map(left));
        run.remarks.note(format!("the outputs are saved in {}", folder.display()));
        run.saved_outputs = Some(plan::disk::portable(folder));
    }
    if args.debug {
        let folder = report::write_logs(&args.log_dir, &execution.report, execution)
            .with_context(|| format!("cannot write to {}", args.log_dir.display()))?;
        execution.report.run.remarks.notes.extend(
            folder.map(|folder| format!("outputs and a summary are in {}", folder.display())),
        );
    }
    Ok(())
}
