//! Every difference between two CIFs.

use super::{DiffArgs, Format, csv};
use crate::console;
use anyhow::{Context, Result, anyhow};
use cif::Document;
use executor::check::files::{self, Changes};
use executor::report::{Exit, terminal};
use plan::text::{count, printable};
use std::path::Path;

pub fn diff(args: &DiffArgs) -> Result<Exit> {
    let criteria = args.criteria.criteria()?;
    let Changes { differences, help } = crate::mapped::with_content(&args.old, |old| {
        crate::mapped::with_content(&args.new, |new| {
            let (old, new) = rayon::join(|| parse(old, &args.old), || parse(new, &args.new));
            files::of_cifs([&old?, &new?], &criteria, usize::MAX)
                .map_err(|reason| anyhow!("the two cannot be compared: {reason}"))
        })
    })?;
    match args.format {
        Format::Json => console::data(&(serde_json::to_string(&differences)? + "\n")),
        Format::Csv => {
            csv::print(&csv::DIFFERENCE_COLUMNS, differences.rows.iter().map(csv::cells))
        }
        Format::Text if differences.total == 0 => console::data("no difference\n"),
        Format::Text => {
            let mut lines = terminal::differences(&differences, ["old", "new"], usize::MAX);
            lines.extend(help.map(|help| format!("help: {}", printable(&help))));
            lines.push(count(differences.total, "difference") + "\n");
            console::styled(&lines.join("\n"))
        }
    }?;
    Ok(super::exit(differences.total > 0))
}

fn parse<'a>(content: &'a [u8], path: &Path) -> Result<Document<'a>> {
    Document::parse_nonempty(content)
        .with_context(|| format!("{} is not a plan, a JSON report or a valid CIF", path.display()))
}
