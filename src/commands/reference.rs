//! `explain` and `schema`, which print what the validator knows.

use crate::console;
use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use compiler::rules::RULES;
use executor::report::Exit;
use std::path::PathBuf;

#[derive(Args)]
pub struct ExplainArgs {
    /// The name in brackets in a finding
    rule: Option<String>,
}

#[derive(Args)]
pub struct SchemaArgs {
    /// Print nothing, and fail if this copy of the schema is out of date
    #[arg(long, value_name = "FILE")]
    check: Option<PathBuf>,
}

pub fn explain(args: &ExplainArgs) -> Result<Exit> {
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
    let indented = |example: &str| format!("    {}", example.replace('\n', "\n    "));
    let (severity, place) = (rule.severity.word(), rule.example.place());
    console::data(&format!(
        "{name} ({severity})\n\n{}\n\nWrong, {place}:\n\n{}\n\nRight:\n\n{}\n",
        rule.reason,
        indented(rule.wrong),
        indented(rule.right)
    ))?;
    Ok(Exit::Passed)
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
