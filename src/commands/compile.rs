//! `validate` and `compile`.

use crate::cli::{CompileArgs, Format, SourceArgs};
use crate::config::Config;
use crate::console;
use crate::outputs::{Outputs, among};
use anyhow::{Context, Result, ensure};
use compiler::{Compiled, Options, References};
use executor::report::Exit;
use plan::file::{Plan, Spool};
use plan::finding::{Finding, SarifRule, Severity};
use plan::text::{count, printable};
use rayon::prelude::*;
use serde_json::json;
use std::path::{Path, PathBuf};

pub fn validate(args: &SourceArgs) -> Result<Exit> {
    let config = Config::load(&args.config)?;
    let compiled = compiler::compile(&options(args, &config), None)?;
    warn_of_unused_configuration(&config, args, &compiled);
    if !report(&compiled, args)? {
        return Ok(Exit::BadInput);
    }
    if args.format == Format::Text {
        console::styled(&format!(
            "{}{}: no errors{}\n",
            unchecked(&compiled),
            contents(&compiled.suites),
            warnings(&compiled)
        ))?;
    }
    Ok(Exit::Passed)
}

pub fn compile(args: &CompileArgs) -> Result<Exit> {
    let outputs = Outputs::default().with_plan(&args.output);
    let (config, compiled, spool) =
        compile_for(&outputs, &args.sources, args.sources.paths.clone(), References::Required)?;
    warn_of_unused_configuration(&config, &args.sources, &compiled);
    let (compiled, plan) = write_plan(compiled, spool, &args.sources, Some(&args.output))?;
    let Some(plan) = plan else { return Ok(Exit::BadInput) };
    if args.sources.format == Format::Text {
        console::styled(&format!(
            "{}compiled {} into {}{}\n",
            unchecked(&compiled),
            contents(plan.suites()),
            args.output.display(),
            warnings(&compiled)
        ))?;
    }
    Ok(Exit::Passed)
}

fn warn_of_unused_configuration(config: &Config, args: &SourceArgs, compiled: &Compiled) {
    if let Some(complaint) = config.passed_over(&args.config, &compiled.configurations) {
        console::remark(&printable(&format!("warning: {complaint}")));
    }
}

/// Compiles, and whether or not that works, leaves no older output in the place of a new one.
pub fn compile_for(
    outputs: &Outputs,
    args: &SourceArgs,
    paths: Vec<PathBuf>,
    references: References,
) -> Result<(Config, Compiled, Spool)> {
    for path in &paths {
        ensure!(
            !Plan::is_at(path),
            "{} is a plan, not a suite; use `qcrbox-suite execute`",
            path.display()
        );
    }
    outputs.refuse_inputs(among(&paths))?;
    outputs.check()?;
    outputs.remove_usual_plan()?;
    let spool = Spool::default();
    let result = Config::load(&args.config).and_then(|config| {
        let compiled = compiler::compile(
            &Options {
                paths,
                references,
                keeps_unselected_cases: references != References::Required,
                ..options(args, &config)
            },
            Some(&spool),
        )?;
        Ok((config, compiled))
    });
    let is_input = |real: &Path| result.as_ref().is_ok_and(|(_, compiled)| compiled.reads(real));
    outputs.remove_older(is_input)?;
    outputs.refuse_inputs(is_input)?;
    result.map(|(config, compiled)| (config, compiled, spool))
}

pub fn options(args: &SourceArgs, config: &Config) -> Options {
    Options {
        paths: args.paths.clone(),
        specs: args.spec.clone(),
        configured_specs: config.specs(),
        allowed_paths: args.allow_path.clone(),
        variables: args.var.iter().cloned().collect(),
        sbml: compiler::sbml::Selection {
            numbers: args.cases.clone(),
            level: args.level,
            tags: args.tags.filter(),
        },
        versions: args.application_version.iter().cloned().collect(),
        ..Options::default()
    }
}

/// Prints the findings, and writes the plan unless they forbid it.
pub fn write_plan(
    mut compiled: Compiled,
    spool: Spool,
    args: &SourceArgs,
    path: Option<&Path>,
) -> Result<(Compiled, Option<Plan>)> {
    if !report(&compiled, args)? {
        return Ok((compiled, None));
    }
    let shown = path.map_or("the plan".into(), |path| path.display().to_string());
    let plan = Plan::write(std::mem::take(&mut compiled.suites), spool, path)
        .with_context(|| format!("cannot write {shown}"))?;
    Ok((compiled, Some(plan)))
}

/// Returns whether the findings allow going on.
fn report(compiled: &Compiled, args: &SourceArgs) -> Result<bool> {
    let findings = &compiled.findings;
    let errors = compiled.count(Severity::Error);
    let is_accepted = errors == 0 && (findings.is_empty() || !args.deny_warnings);
    // After an error, cases may be missing that do cover a command.
    let uncovered = Some(&compiled.uncovered).filter(|_| args.coverage && errors == 0);
    match args.format {
        Format::Text => {
            let mut text: String =
                findings.par_iter().map(|finding| finding.render() + "\n\n").collect();
            text += &uncovered.map(|uncovered| coverage(uncovered)).unwrap_or_default();
            if !is_accepted {
                let denied =
                    if errors == 0 { ", which --deny-warnings does not allow" } else { "" };
                text += &format!(
                    "{}{}{denied}. For a rule's reason, try `qcrbox-suite explain {}`.\n",
                    count(errors, "error"),
                    warnings(compiled),
                    findings[0].rule
                );
            }
            console::styled(&text)?;
        }
        Format::Github => {
            let mut annotations: Vec<_> = findings.par_iter().map(Finding::annotation).collect();
            annotations.sort_by_key(|annotation| annotation.severity != Severity::Error);
            console::data(
                &annotations
                    .iter()
                    .map(|annotation| annotation.command() + "\n")
                    .collect::<String>(),
            )?;
            if !findings.is_empty() {
                crate::github::add_to_summary(
                    &(count(errors, "error") + &warnings(compiled)),
                    &annotations,
                );
            }
        }
        Format::Sarif => {
            let rules = compiler::rules::RULES.iter().map(|rule| SarifRule {
                name: rule.name,
                reason: rule.reason,
                help: super::reference::explanation(rule),
            });
            console::data(&format!("{:#}\n", plan::finding::sarif(findings, rules)))?;
        }
        Format::Json => {
            let mut document = json!({"findings": findings});
            if let Some(uncovered) = uncovered {
                document["uncovered"] = uncovered.iter().map(|(system, commands)| json!({"application": system.to_string(), "commands": commands})).collect();
            }
            console::data(&format!("{document:#}\n"))?;
        }
    }
    Ok(is_accepted)
}

fn coverage(uncovered: &[(plan::System, Vec<String>)]) -> String {
    let line = |(system, commands): &(plan::System, Vec<String>)| match &commands[..] {
        [] => format!("{system}: every command has a case"),
        _ => format!("{system}: no case runs {}", commands.join(", ")),
    };
    match uncovered {
        [] => "--coverage found no spec for these suites; pass one with --spec\n".into(),
        _ => uncovered
            .iter()
            .map(|application| format!("{}\n", printable(&line(application))))
            .collect(),
    }
}

fn unchecked(compiled: &Compiled) -> String {
    let slugs: Vec<_> = compiled.unchecked.iter().map(|slug| printable(slug)).collect();
    match slugs.is_empty() {
        true => String::new(),
        false => format!(
            "note: commands and parameters were not checked for {}; --spec gives their specs\n",
            slugs.join(", ")
        ),
    }
}

fn contents(suites: &[plan::Suite]) -> String {
    format!(
        "{} in {}",
        count(suites.iter().map(|suite| suite.case_names.len()).sum(), "case"),
        count(suites.len(), "suite")
    )
}

fn warnings(compiled: &Compiled) -> String {
    match compiled.count(Severity::Warning) {
        0 => String::new(),
        number => format!(", {}", count(number, "warning")),
    }
}
