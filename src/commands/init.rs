//! `init`.

use crate::console;
use anyhow::{Context, Result, anyhow};
use clap::Args;
use executor::report::Exit;
use plan::disk::{folder_of, plain_name, portable};
use plan::spec::Spec;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct InitArgs {
    /// The application's config_*.yaml
    #[arg(long, visible_alias = "config", value_name = "FILE")]
    spec: PathBuf,
    /// A CIF to give to every command that takes one
    #[arg(long, visible_alias = "valid_cif", value_name = "FILE")]
    valid_cif: PathBuf,
    /// The suite to write [default: test_<slug>.yaml beside the spec]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn init(args: &InitArgs) -> Result<Exit> {
    let spec = read_spec(&args.spec)?;
    let sample = args.valid_cif.display();
    let bytes =
        plan::disk::read(&args.valid_cif).with_context(|| format!("cannot read {sample}"))?;
    let document = cif::Document::parse_nonempty(&bytes)
        .with_context(|| format!("{sample} is not a valid CIF"))?;

    let path = args.output.clone().unwrap_or_else(|| {
        args.spec.with_file_name(format!("test_{}.yaml", plain_name(&spec.slug)))
    });
    let (cif, folder) = (args.valid_cif.canonicalize()?, plan::disk::real_path(folder_of(&path))?);
    let sample = compiler::Sample {
        path: portable(&pathdiff::diff_paths(&cif, &folder).unwrap_or(cif)),
        broken_rules: crystal::has_sites(document.blocks()).then(|| broken_rules(&document)),
    };
    let text = compiler::starter_suite(&spec, &sample);
    let text =
        text.with_context(|| format!("{} has no command that a suite can drive", spec.slug))?;
    let written = fs::create_dir_all(&folder)
        .and_then(|()| File::create_new(&path)?.write_all(text.as_bytes()));
    written.map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => {
            anyhow!("{} exists already; choose another name with --output", path.display())
        }
        _ => anyhow!("cannot write {}: {error}", path.display()),
    })?;
    let shown = plan::text::printable(&path.to_string_lossy()).into_owned();
    console::data(&format!(
        "wrote {shown}\nNext, `qcrbox-suite validate {shown}` shows what is left to fill in.\n"
    ))?;
    Ok(Exit::Passed)
}

/// Prints the spec's errors, if it has any.
pub fn read_spec(path: &Path) -> Result<Spec> {
    compiler::spec::read_spec(path).map_err(|findings| {
        findings.iter().for_each(|finding| console::remark(&finding.render()));
        anyhow!("the spec {} cannot be used", path.display())
    })
}

fn broken_rules(sample: &cif::Document) -> Vec<&'static str> {
    let blocks = crystal::structure_blocks(sample.blocks());
    let structures: Vec<_> = blocks.into_iter().flat_map(crystal::read).collect();
    let rules = crystal::rules::RULES.iter().filter(|rule| !rule.is_optional);
    let is_broken = |rule: &&crystal::rules::Rule| {
        structures.iter().any(|structure| !(rule.check)(structure).is_empty())
    };
    rules.filter(is_broken).map(|rule| rule.name).collect()
}
