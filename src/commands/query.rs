//! `query`.

use crate::cli::{NotationArgs, assignment};
use crate::console;
use anyhow::{Context, Result};
use cif::Document;
use clap::Args;
use executor::check::notation::{Directions, with_unified};
use executor::report::Exit;
use plan::Literal;
use plan::text::{printable, printable_lines};
use std::borrow::Cow;
use std::collections::HashSet;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;

#[derive(Args)]
pub struct QueryArgs {
    /// The CIF
    file: PathBuf,
    /// A data name; without it, the names are listed
    name: Option<String>,
    /// Read this block [default: the first that has a value for the name]
    #[arg(long)]
    block: Option<String>,
    /// Only rows with this value; in quotes, it is text and not a number
    #[arg(long = "where", value_name = "NAME=VALUE", value_parser = assignment, requires = "name")]
    conditions: Vec<(String, String)>,
    #[command(flatten)]
    notation: NotationArgs,
    /// Print an array of strings
    #[arg(long)]
    json: bool,
}

pub fn query(args: &QueryArgs) -> Result<Exit> {
    crate::mapped::with_content(&args.file, |content| answer(content, args))
}

fn answer(content: &[u8], args: &QueryArgs) -> Result<Exit> {
    let document = Document::parse(content)
        .with_context(|| format!("{} is not a valid CIF", args.file.display()))?;
    let condition = |(name, value): &(String, String)| {
        let inside = ['\'', '"']
            .into_iter()
            .find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
        (name.clone(), Literal { text: inside.unwrap_or(value).into(), quoted: inside.is_some() })
    };
    let lookup: Vec<_> = args.conditions.iter().map(condition).collect();
    let Some(aliases) = args.notation.aliases()? else {
        return show(&document, args.name.as_deref(), &lookup, args);
    };
    let directions = Directions::for_lookup(lookup.iter().map(|(name, _)| name));
    with_unified(document.blocks(), &aliases, directions, |unified| {
        let name = args.name.as_ref().map(|name| unified.name(name));
        show(unified.document, name.as_deref(), &unified.lookup(&lookup), args)
    })?
}

fn show(
    document: &Document,
    name: Option<&str>,
    lookup: &[(String, Literal)],
    args: &QueryArgs,
) -> Result<Exit> {
    let (values, exit) = match select(document, args.block.as_deref(), name, lookup) {
        Ok(values) => (values, Exit::Passed),
        Err(reason) => {
            console::remark(&printable(&reason));
            (Box::new(std::iter::empty()) as Values, Exit::CheckFailed)
        }
    };
    console::unless_closed(print(values, args.json))?;
    Ok(exit)
}

type Values<'a> = Box<dyn Iterator<Item = Cow<'a, [u8]>> + 'a>;

/// At least one value, or else the reason why there is none.
fn select<'a>(
    document: &'a Document<'a>,
    block: Option<&str>,
    name: Option<&str>,
    lookup: &[(String, Literal)],
) -> Result<Values<'a>, String> {
    let Some(name) = name else {
        let mut seen = HashSet::new();
        let names = executor::check::pick_blocks(document, block)?
            .iter()
            .flat_map(cif::Block::columns)
            .map(|column| column.name_bytes());
        let mut names =
            names.filter(move |name| seen.insert(cif::fold_name(name))).map(Cow::from).peekable();
        return if names.peek().is_some() {
            Ok(Box::new(names))
        } else {
            Err("there are no data names".into())
        };
    };
    Ok(match executor::check::pick_rows(document, block, name, lookup)? {
        (column, Some(rows)) => Box::new(column.values_at(rows).map(|value| value.text())),
        (column, None) => Box::new(column.values().map(|value| value.text())),
    })
}

fn print(values: Values, json: bool) -> io::Result<()> {
    let is_terminal = io::stdout().is_terminal();
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    out.write_all(if json { b"[" } else { b"" })?;
    for (index, value) in values.enumerate() {
        let text = String::from_utf8_lossy(&value);
        if json {
            out.write_all(if index > 0 { b"," } else { b"" })?;
            serde_json::to_writer(&mut out, &text)?;
        } else {
            out.write_all(
                if is_terminal { printable_lines(&text).into() } else { text }.as_bytes(),
            )?;
            out.write_all(b"\n")?;
        }
    }
    out.write_all(if json { b"]\n" } else { b"" })?;
    out.flush()
}
