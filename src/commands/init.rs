//! `init`.

use crate::cli::ConfigArg;
use crate::config::Config;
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
    /// Also write a qcrbox-suite.yaml here, which runs the application without a stack
    #[arg(
        long,
        value_enum,
        default_value_if("image", clap::builder::ArgPredicate::IsPresent, "container")
    )]
    backend: Option<Backend>,
    /// The image for `--backend container`
    #[arg(long, value_name = "NAME", required_if_eq("backend", "container"))]
    image: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Backend {
    Local,
    Container,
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
    let configured =
        args.backend.map(|backend| configure(backend, args, &spec.slug)).transpose()?;
    let next = match text.contains(compiler::PLACEHOLDER) {
        true => format!("`qcrbox-suite validate {shown}` shows what is left to fill in"),
        false => format!("look over its parameters, and try `qcrbox-suite run {shown}`"),
    };
    console::data(&format!(
        "wrote {shown}\n{}Next, {next}.\n\
         Its checks would pass a command that changes nothing, so add one for what each should do.\n",
        configured.unwrap_or_default()
    ))?;
    Ok(Exit::Passed)
}

/// Returns what to tell the user. A configuration that is in use already is theirs to edit.
fn configure(backend: Backend, args: &InitArgs, slug: &str) -> Result<String> {
    let quoted =
        |text: &str| plan::text::printable(&serde_json::Value::from(text).to_string()).into_owned();
    let existing = Config::load(&ConfigArg { path: None })?.path;
    let folder = existing.as_deref().map_or(Path::new("."), folder_of).canonicalize()?;
    let spec = args.spec.canonicalize()?;
    let spec = quoted(&portable(&pathdiff::diff_paths(&spec, folder).unwrap_or(spec)));
    let keys = match backend {
        Backend::Local => {
            "local\n    python: python3  # one that has the application's packages".into()
        }
        Backend::Container => format!(
            "container\n    image: {}\n    # overlay: true  # tests edits without a rebuild, but then not the image as it is",
            quoted(args.image.as_deref().unwrap_or_default())
        ),
    };
    let text =
        format!("applications:\n  {}:\n    spec: {spec}\n    backend: {keys}\n", quoted(slug));
    if let Some(path) = existing {
        return Ok(format!(
            "Add this to {}:\n\n{text}\n",
            crate::config::relative(&path).display()
        ));
    }
    let name = compiler::CONFIGURATION_NAMES[0];
    File::create_new(name)
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write {name}"))?;
    Ok(format!("wrote {name}\n"))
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
