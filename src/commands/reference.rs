//! `explain` and `schema`, which print what the validator knows.

use crate::console;
use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use compiler::rules::{RULES, Rule};
use executor::report::Exit;
use std::path::PathBuf;

#[derive(Args)]
pub struct ExplainArgs {
    /// The name in brackets in a finding
    rule: Option<String>,
    /// Print all rules as the manual's page
    #[arg(long, conflicts_with = "rule")]
    page: bool,
}

#[derive(Args)]
pub struct SchemaArgs {
    /// Print nothing, and fail if this copy of the schema is out of date
    #[arg(long, value_name = "FILE")]
    check: Option<PathBuf>,
}

pub fn explain(args: &ExplainArgs) -> Result<Exit> {
    if args.page {
        return console::data(&page()).map(|()| Exit::Passed);
    }
    let Some(name) = &args.rule else {
        console::data(
            &RULES
                .iter()
                .map(|rule| format!("{:20} {}\n", rule.name, rule.severity.word()))
                .collect::<String>(),
        )?;
        return Ok(Exit::Passed);
    };
    let rule =
        RULES.iter().find(|rule| rule.name == name).ok_or_else(|| {
            match plan::text::nearest(name, RULES.iter().map(|rule| rule.name)) {
                Some(near) => anyhow!("there is no rule `{name}`; did you mean `{near}`?"),
                None => anyhow!("there is no rule `{name}`; `qcrbox-suite explain` lists them"),
            }
        })?;
    console::data(&format!("{name} ({})\n\n{}", rule.severity.word(), explanation(rule)))?;
    Ok(Exit::Passed)
}

/// As text that is Markdown too.
pub fn explanation(rule: &Rule) -> String {
    let indented = |example: &str| format!("    {}", example.replace('\n', "\n    "));
    format!(
        "{}\n\nWrong, {}:\n\n{}\n\nRight:\n\n{}\n",
        rule.reason,
        rule.example.place(),
        indented(rule.wrong),
        indented(rule.right)
    )
}

/// The page `docs/rules.md`.
fn page() -> String {
    let row = |rule: &&Rule| {
        format!(
            "| `{}` | {} | {} |\n",
            rule.name,
            rule.severity.word(),
            rule.reason.replace('|', "\\|")
        )
    };
    let of_structure = |rule: &crystal::rules::Rule| {
        format!(
            "| `{}` | {} | {} |\n",
            rule.name,
            if rule.is_optional { "on request" } else { "by default" },
            rule.explanation
        )
    };
    format!(
        "# Rules\n\n<!-- Written by `qcrbox-suite explain --page`. -->\n\n## Of a suite\n\n\
         `validate`, `compile` and `run` hold every suite to these. An error stops the command, and a warning\n\
         does so only with `--deny-warnings`. `qcrbox-suite explain NAME` shows a wrong and a right example.\n\n\
         | Rule | Level | Reason |\n|---|---|---|\n{}\n## Of a structure\n\n\
         [`structure_valid`](structures.md) holds an output to these. A rule about an item that the file\n\
         need not have is kept where the item is absent.\n\n| Rule | Applied | What it asks |\n|---|---|---|\n{}",
        RULES.iter().map(row).collect::<String>(),
        crystal::rules::RULES.iter().map(of_structure).collect::<String>()
    )
}

pub fn schema(args: &SchemaArgs) -> Result<Exit> {
    match &args.check {
        None => console::data(&compiler::schema())?,
        Some(path) => {
            let shown = path.display();
            let copy =
                compiler::yaml::read_text(path).with_context(|| format!("cannot read {shown}"))?;
            ensure!(
                copy.text == compiler::schema(),
                "{shown} is stale; renew it with `qcrbox-suite schema > {shown}`"
            );
        }
    }
    Ok(Exit::Passed)
}
