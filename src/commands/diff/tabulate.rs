//! One data name across all cases, for both runs.

use super::outputs::Store;
use super::runs::Pair;
use super::{DiffArgs, Format, csv};
use crate::console;
use anyhow::Result;
use cif::{Aliases, Document};
use executor::check::notation::{Directions, with_unified};
use executor::outcome::CaseReport;
use executor::report::Exit;
use plan::text::{count, printable, short};
use rayon::prelude::*;

const COLUMNS: [&str; 5] = ["suite", "case", "old", "new", "change"];

pub fn print(name: &str, pairs: &[Pair], store: &Store, args: &DiffArgs) -> Result<Exit> {
    let aliases = args.criteria.notation.aliases()?.unwrap_or_default();
    let query = Query { name, block: args.criteria.data_block.as_deref(), aliases: &aliases };
    let row = |pair: &Pair| {
        let [old, new] = pair
            .cases
            .map(|case| query.in_case(case, store).unwrap_or_else(|lack| format!("({lack})")));
        let change = change([&old, &new]).unwrap_or_default();
        [pair.suite.into(), pair.name.into(), old, new, change]
    };
    let rows: Vec<[String; 5]> = pairs.par_iter().map(row).collect();
    match args.format {
        Format::Csv => csv::print(&COLUMNS, rows.iter()),
        Format::Json => {
            let object =
                |row: [String; 5]| COLUMNS.into_iter().zip(row).collect::<serde_json::Value>();
            console::data(&format!(
                "{:#}\n",
                rows.into_iter().map(object).collect::<serde_json::Value>()
            ))
        }
        Format::Text => {
            let lines: Vec<_> = [COLUMNS.map(String::from)]
                .into_iter()
                .chain(rows)
                .map(|row| row.map(|cell| printable(&cell).into_owned()))
                .collect();
            let [a, b, c, d] = [0, 1, 2, 3].map(|column| {
                lines.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(100)
            });
            let line = |[suite, case, old, new, change]: &[String; 5]| {
                format!("{suite:a$}  {case:b$}  {old:c$}  {new:d$}  {change}").trim_end().to_owned()
                    + "\n"
            };
            console::data(&lines.iter().map(line).collect::<String>())
        }
    }?;
    Ok(Exit::Passed)
}

struct Query<'a> {
    name: &'a str,
    block: Option<&'a str>,
    aliases: &'a Aliases,
}

impl Query<'_> {
    /// The error says what is lacking.
    fn in_case(&self, case: Option<&CaseReport>, store: &Store) -> Result<String, &'static str> {
        let outputs =
            case.ok_or("no such case")?.command.iter().flat_map(|command| &command.outputs);
        let bytes = store
            .read(outputs.into_iter().find(|output| output.is_main).ok_or("no output")?)
            .ok_or("the output is gone")?;
        let document = Document::parse(&bytes).map_err(|_| "not a CIF")?;
        // A new build may write the name in the other notation.
        let respelt = || {
            with_unified(document.blocks(), self.aliases, Directions::One, |unified| {
                self.value(unified.document, &unified.name(self.name))
            })
        };
        self.value(&document, self.name).or_else(|| respelt().ok()?).ok_or("absent")
    }

    fn value(&self, document: &Document, name: &str) -> Option<String> {
        let (column, _) = executor::check::pick_rows(document, self.block, name, &[]).ok()?;
        Some(match column.rows() {
            1 => short(&String::from_utf8_lossy(&column.value(0).text())).into(),
            rows => format!("({})", count(rows, "row")),
        })
    }
}

fn change(texts: [&String; 2]) -> Option<String> {
    let [old, new] = texts.map(|text| cif::Number::parse(text.as_bytes())?.exact());
    let change = new? - old?;
    Some(format!(
        "{}{}",
        if change > cif::BigDecimal::default() { "+" } else { "" },
        change.to_plain_string()
    ))
}
