//! The options that say how names and values of a CIF are read.

use anyhow::{Context, Result};
use cif::{Aliases, Document};
use clap::{Args, ValueEnum};
use std::path::PathBuf;

#[derive(Args)]
pub struct NotationArgs {
    /// `any` reads old and dotted names, and other ways to write one thing, as the same
    #[arg(long, value_enum, default_value_t = Notation::Exact, default_value_if("dictionary", clap::builder::ArgPredicate::IsPresent, "any"))]
    notation: Notation,
    /// A DDLm dictionary with more aliases; it implies --notation any
    #[arg(long, value_name = "FILE")]
    dictionary: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Notation {
    Exact,
    Any,
}

impl NotationArgs {
    /// `None` for the exact notation.
    pub fn aliases(&self) -> Result<Option<Aliases>> {
        let path = match (self.notation, &self.dictionary) {
            (Notation::Exact, _) => return Ok(None),
            (Notation::Any, None) => return Ok(Some(Aliases::default())),
            (Notation::Any, Some(path)) => path,
        };
        let bytes =
            plan::disk::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let complaint = || format!("{} is not a DDLm dictionary", path.display());
        let table = Aliases::table_of(&Document::parse(&bytes).with_context(complaint)?);
        Ok(Some(Aliases::new(&table.with_context(complaint)?)))
    }
}
