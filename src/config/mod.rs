//! `qcrbox-suite.yaml`: finding it and reading it.

mod settings;

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;
use serde::de::{self, Deserializer, Visitor};
use std::collections::{BTreeMap, BTreeSet};
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(skip)]
    pub path: Option<PathBuf>,
    /// What its paths are relative to. Absolute.
    #[serde(skip)]
    folder: PathBuf,
    qcrbox_url: Option<OneOrMany>,
    qcrbox_headers: BTreeMap<String, Secret>,
    qcrbox_ca_file: Option<String>,
    jobs: Option<NonZeroUsize>,
    cache_dir: Option<String>,
    cache_max_size: Option<String>,
    remote_cache: Option<String>,
    container_engine: Option<OneOrMany>,
    applications: BTreeMap<String, Application>,
    sbml: Sbml,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Application {
    spec: Option<String>,
    backend: Backend,
    python: Option<String>,
    image: Option<String>,
    overlay: Option<Flag>,
    network: Option<Flag>,
    max_containers: Option<NonZeroUsize>,
    fingerprint: Option<Fingerprint>,
    cache: Option<Flag>,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Backend {
    #[default]
    Qcrbox,
    Local,
    Container,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Fingerprint {
    value: Option<String>,
    files: Option<OneOrMany>,
    command: Option<OneOrMany>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Sbml {
    wrapper: Option<OneOrMany>,
    worker: Option<OneOrMany>,
    unsupported_tags: Option<OneOrMany>,
    fingerprint: Option<Fingerprint>,
    timeout_seconds: Option<f64>,
    stochastic_repeats: Option<NonZeroU64>,
    stochastic_seed: Option<u64>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a header's value must be text in quotes, or `{env: NAME}`")]
enum Secret {
    Literal(String),
    Variable { env: String },
}

#[derive(Deserialize, Clone, Copy)]
#[serde(try_from = "String")]
struct Flag(bool);

impl TryFrom<String> for Flag {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        plan::Literal::bool(&text).map(Flag).ok_or("write `true` or `false`")
    }
}

/// Not an untagged enum, which would read the `1.10` in a list as a number and respell it.
enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

impl<'de> Deserialize<'de> for OneOrMany {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = OneOrMany;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("text or a list")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<OneOrMany, E> {
                Ok(OneOrMany::One(text.into()))
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<OneOrMany, A::Error> {
                Vec::deserialize(de::value::SeqAccessDeserializer::new(items)).map(OneOrMany::Many)
            }
        }
        deserializer.deserialize_any(Either)
    }
}

impl Config {
    /// The given file, or else the nearest one from this folder upwards, or else the defaults.
    pub fn load(given: &crate::cli::ConfigArg) -> Result<Config> {
        let here = std::env::current_dir().context("cannot find the current folder")?;
        let nearest = || {
            here.ancestors()
                .flat_map(|folder| compiler::CONFIGURATION_NAMES.map(|name| folder.join(name)))
                .find(|path| path.is_file())
        };
        let Some(path) = given.path.as_ref().map(|path| here.join(path)).or_else(nearest) else {
            return Ok(Config { folder: here, ..Config::default() });
        };
        let shown = relative(&path).display().to_string();
        let source = compiler::yaml::read_text(&path)
            .with_context(|| format!("cannot read the configuration {shown}"))?;
        // Shown without the line itself, which may hold a token.
        if let Some(finding) = compiler::yaml::syntax_error(&source, &shown) {
            bail!(
                "{shown}:{}:{}: {}; {}",
                finding.line,
                finding.column,
                finding.message,
                finding.help
            );
        }
        if let Some(line) = source.text.lines().position(|line| {
            line.split('#').next().is_some_and(|code| code.contains(['“', '”', '‘']))
        }) {
            bail!(
                "{shown}:{}: this line has curly quotes, which YAML does not read as quotes; use straight ones",
                line + 1
            );
        }
        let config: Option<Config> = serde_yaml::from_str(&source.text)
            .map_err(|error| anyhow!("{shown}: {}", reworded(&error.to_string())))?;
        Ok(Config {
            folder: plan::disk::folder_of(&path).into(),
            path: Some(path),
            ..config.unwrap_or_default()
        })
    }

    /// A complaint about a configuration that the suites lie under and that is not this one.
    /// Whoever names one with `--config` has chosen.
    pub fn passed_over(
        &self,
        given: &crate::cli::ConfigArg,
        of_suites: &BTreeSet<PathBuf>,
    ) -> Option<String> {
        let own = self.path.as_ref().and_then(|path| path.canonicalize().ok());
        let other =
            of_suites.iter().find(|other| given.path.is_none() && Some(*other) != own.as_ref())?;
        let shown = relative(other).display().to_string();
        Some(format!(
            "{shown} lies with these suites but is not in use; run from its folder, or choose with `--config {shown}`"
        ))
    }

    fn resolve(&self, path: &str) -> PathBuf {
        self.folder.join(path.replace('\\', "/"))
    }

    pub fn specs(&self) -> Vec<PathBuf> {
        self.applications
            .values()
            .filter_map(|application| application.spec.as_deref())
            .map(|spec| relative(&self.resolve(spec)))
            .collect()
    }
}

/// As short as it can be said from the current folder.
pub fn relative(path: &Path) -> PathBuf {
    std::env::current_dir()
        .ok()
        .and_then(|here| path.strip_prefix(here).ok())
        .unwrap_or(path)
        .into()
}

/// Adds a did-you-mean, and leaves out quoted values, which may be secrets.
fn reworded(message: &str) -> String {
    let message = match (message.find('"'), message.rfind('"')) {
        (Some(first), Some(last)) => {
            format!("{}(not shown){}", &message[..first], &message[last + 1..])
        }
        _ => message.into(),
    };
    let mut words = message.split('`').skip(1).step_by(2);
    let near = words
        .next()
        .filter(|_| message.contains("unknown "))
        .and_then(|unknown| plan::text::nearest(unknown, words));
    let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
    const PLAINER: [(&str, &str); 8] = [
        ("unknown field", "unknown key"),
        ("unknown variant", "unknown word"),
        ("a nonzero usize", "a whole number above 0"),
        ("a nonzero u64", "a whole number above 0"),
        ("expected u64", "expected a whole number"),
        ("expected f64", "expected a number"),
        ("a YAML tag starting with '!'", "one word"),
        ("expected struct", "expected the keys of"),
    ];
    PLAINER.iter().fold(message, |message, (jargon, plain)| message.replace(jargon, plain)) + &hint
}
