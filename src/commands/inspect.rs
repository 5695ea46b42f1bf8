//! `inspect`.

use crate::cli::DEFAULT_PLAN;
use crate::console;
use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use executor::report::Exit;
use plan::file::Plan;
use plan::text::{count, printable};
use plan::{Action, Contents, Digest, Source, Value};
use serde_json::json;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct InspectArgs {
    /// The plan that `compile` wrote
    #[arg(default_value = DEFAULT_PLAN)]
    plan: PathBuf,
    /// How to print it; `dot` is for Graphviz
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Also write each action's input files to DIR/<action>/
    #[arg(long, value_name = "DIR")]
    extract: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    #[value(alias = "graphviz")]
    Dot,
}

pub fn inspect(args: &InspectArgs) -> Result<Exit> {
    let (plan, contents) = open_whole(&args.plan)?;
    if let Some(folder) = &args.extract {
        extract(&plan, &contents, folder)?;
    }
    console::data(&match args.format {
        Format::Text => text(&plan, &contents),
        Format::Json => format!("{:#}\n", to_json(&plan, &contents)),
        Format::Dot => dot(&plan, &contents),
    })?;
    Ok(Exit::Passed)
}

pub fn open_whole(path: &Path) -> Result<(Plan, Contents)> {
    let plan = super::execute::open_plan(path)?;
    let contents = plan
        .verify()
        .and_then(|()| Contents::of(&plan))
        .with_context(|| path.display().to_string())?;
    Ok((plan, contents))
}

fn actions(contents: &Contents) -> impl Iterator<Item = (Digest, &Action)> {
    contents
        .graph
        .indices()
        .map(|index| (contents.graph.digest(index), contents.graph.action(index)))
}

/// The inputs that are in the plan, as opposed to those that steps make.
fn inputs(action: &Action) -> impl Iterator<Item = (&str, Digest)> {
    action.files().filter_map(|(filename, source)| {
        if let Source::Blob(digest) = source { Some((filename, *digest)) } else { None }
    })
}

fn blobs(plan: &Plan, contents: &Contents) -> BTreeMap<Digest, u64> {
    let checks = contents.cases.iter().flat_map(plan::Case::parts).flat_map(|run| &run.checks);
    let digests = actions(contents)
        .flat_map(|(_, action)| inputs(action))
        .map(|(_, digest)| digest)
        .chain(checks.flat_map(|check| check.assertion.blobs()));
    digests.map(|digest| (digest, plan.blob_size(&digest).unwrap_or(0))).collect()
}

fn text(plan: &Plan, contents: &Contents) -> String {
    let blobs = blobs(plan, contents);
    let (cases, total) =
        (count(contents.cases.len(), "case"), count(contents.graph.indices().len(), "action"));
    let size = bytesize::ByteSize(blobs.values().sum());
    let mut lines = vec![
        format!(
            "plan {}: {cases}, {total}, {} ({size})",
            plan.id().short(),
            count(blobs.len(), "file")
        ),
        String::new(),
    ];
    for (suite, name, case) in contents.named(plan) {
        lines.push(match &case.work {
            plan::Work::Run(run) => format!(
                "case {suite}: {name}  action {}, {}",
                run.call.action.short(),
                count(run.all_checks().count(), "check")
            ),
            plan::Work::Skip(reason) => format!("case {suite}: {name}  skipped, {reason}"),
        });
    }
    for (digest, action) in actions(contents) {
        lines.extend([
            String::new(),
            format!("action {}  {}: {}", digest.short(), action.system, action.command),
        ]);
        lines.extend(action.arguments.iter().map(|(name, value)| match value {
            Value::File { filename, source: Source::Blob(digest) } => {
                format!("  {name} = {filename}, {} bytes, {}", blobs[digest], digest.short())
            }
            Value::File { filename, source: Source::Output { action, name: output } } => {
                format!(
                    "  {name} = {filename}, the {} of action {}",
                    output.as_deref().unwrap_or("output"),
                    action.short()
                )
            }
            scalar => format!("  {name} = {}", plan::text::short(&scalar.to_string())),
        }));
    }
    lines.iter().map(|line| format!("{}\n", printable(line))).collect()
}

fn to_json(plan: &Plan, contents: &Contents) -> serde_json::Value {
    let case = |(suite, name, case): (&str, &str, &plan::Case)| {
        let run = case.run();
        let steps: BTreeMap<_, _> = run
            .iter()
            .flat_map(|run| &run.steps)
            .map(|step| (&step.id, step.call.action.to_string()))
            .collect();
        let checks: Vec<_> = run
            .iter()
            .flat_map(|run| run.all_checks())
            .map(|check| executor::check::describe(&check.assertion))
            .collect();
        json!({"suite": suite, "name": name, "action": run.map(|run| run.call.action.to_string()), "steps": steps, "checks": checks})
    };
    let argument = |value: &Value| match value {
        Value::File { filename, source: Source::Blob(digest) } => {
            json!({"filename": filename, "blob": digest.to_string()})
        }
        Value::File { filename, source: Source::Output { action, name } } => {
            json!({"filename": filename, "action": action.to_string(), "output": name})
        }
        scalar => scalar.to_json(),
    };
    let action = |(digest, action): (Digest, &Action)| {
        let arguments: BTreeMap<_, _> =
            action.arguments.iter().map(|(name, value)| (name, argument(value))).collect();
        let (slug, version) = action.system.application().unzip();
        json!({"digest": digest.to_string(), "application": slug, "version": version, "command": action.command, "arguments": arguments})
    };
    json!({
        "plan": plan.id().to_string(),
        "cases": contents.named(plan).map(case).collect::<Vec<_>>(),
        "actions": actions(contents).map(action).collect::<Vec<_>>(),
        "blobs": blobs(plan, contents).iter().map(|(digest, size)| json!({"digest": digest.to_string(), "size": size})).collect::<Vec<_>>(),
    })
}

fn dot(plan: &Plan, contents: &Contents) -> String {
    let label = |text: &str| {
        format!("label=\"{}\"", printable(text).replace('\\', "\\\\").replace('"', "\\\""))
    };
    let mut lines = vec!["rankdir=LR".to_owned()];
    lines.extend(blobs(plan, contents).iter().map(|(digest, size)| {
        format!("b{digest} [shape=note, {}]", label(&format!("{} ({size} bytes)", digest.short())))
    }));
    for (digest, action) in actions(contents) {
        lines.push(format!(
            "a{digest} [shape=box, {}]",
            label(&format!("{}: {}", action.system, action.command))
        ));
        lines.extend(action.files().map(|(filename, source)| match source {
            Source::Blob(blob) => format!("b{blob} -> a{digest} [{}]", label(filename)),
            Source::Output { action, .. } => {
                format!("a{action} -> a{digest} [{}]", label(filename))
            }
        }));
    }
    for (index, (_, name, case)) in contents.named(plan).enumerate() {
        lines.push(format!("c{index} [{}]", label(name)));
        for run in case.parts() {
            lines.push(format!("a{} -> c{index}", run.call.action));
            lines.extend(
                run.checks
                    .iter()
                    .flat_map(|check| check.assertion.blobs())
                    .map(|blob| format!("b{blob} -> c{index} [style=dashed]")),
            );
        }
    }
    format!("digraph plan {{\n  {}\n}}\n", lines.join("\n  "))
}

/// File names were found to be plain when the graph was built.
fn extract(plan: &Plan, contents: &Contents, folder: &Path) -> Result<()> {
    for (digest, action) in actions(contents) {
        for (filename, blob) in inputs(action) {
            let (path, bytes) = (folder.join(digest.short()).join(filename), plan.blob(&blob)?);
            let shown = path.display();
            anyhow::ensure!(
                !path.exists() || plan::disk::read(&path).is_ok_and(|there| there == bytes),
                "{shown} has been changed, so it is not overwritten; extract into another folder"
            );
            plan::disk::replace(&path, |file| std::io::Write::write_all(file, &bytes))
                .with_context(|| format!("cannot write {shown}"))?;
        }
    }
    Ok(())
}
