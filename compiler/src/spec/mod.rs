//! Application specs: reading them, and finding the one that a suite is about.

mod keys;
mod read;

use crate::discover::{Source, is_yaml, yaml_files};
use crate::{Options, usage};
use plan::System;
use plan::disk::folder_of;
use plan::finding::{Finding, Severity};
use plan::spec::{BUILTIN_SLUG, Spec};
use read::SpecFile;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Reads one spec, or gives its errors.
pub fn read_spec(path: &Path) -> Result<Spec, Vec<Finding>> {
    let SpecFile { spec, mut findings, .. } = read::read(path);
    findings.retain(|finding| finding.severity == Severity::Error);
    spec.filter(|_| findings.is_empty()).ok_or(findings)
}

pub(crate) struct Library {
    /// In order of precedence.
    known: Vec<Known>,
    builtin: Spec,
}

struct Known {
    path: PathBuf,
    origin: Origin,
    file: SpecFile,
    used: AtomicBool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    CommandLine,
    Configuration,
    BesideSuite,
}

pub(crate) enum Lookup<'a> {
    Found(&'a Spec),
    /// There is none, or it has findings of its own. The third layer is skipped.
    Unavailable,
    /// There is none, but this slug is nearly the same.
    SimilarSlug(&'a str),
    /// With the slugs or versions that there are.
    UnknownSlug(Vec<&'a str>),
    UnknownVersion(Vec<&'a str>),
}

impl Library {
    pub fn load(options: &Options, suites: &[Source]) -> io::Result<Self> {
        let mut paths = Vec::new();
        for given in &options.specs {
            let files = if given.is_dir() {
                yaml_files(given, false)?.into_iter().filter(|path| is_spec_name(path)).collect()
            } else {
                vec![given.clone()]
            };
            if files.is_empty() || !given.exists() {
                return Err(usage(format!(
                    "--spec {}: this is neither a spec nor a folder with config_*.yaml files",
                    given.display()
                )));
            }
            paths.extend(files.into_iter().map(|path| (path, Origin::CommandLine)));
        }
        paths.extend(
            options.configured_specs.iter().map(|path| (path.clone(), Origin::Configuration)),
        );
        let folders: BTreeSet<_> = suites.iter().map(|suite| folder_of(&suite.path)).collect();
        for folder in folders {
            let entries =
                std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
            let beside: BTreeSet<_> = entries.filter(|path| is_spec_name(path)).collect();
            paths.extend(beside.into_iter().map(|path| (path, Origin::BesideSuite)));
        }
        let load = |(path, origin): (PathBuf, _)| Known {
            file: read::read(&path),
            path,
            origin,
            used: AtomicBool::new(false),
        };
        Ok(Library { known: paths.into_iter().map(load).collect(), builtin: Spec::builtin() })
    }

    pub fn find(&self, slug: &str, version: &str, suite: &Path) -> Lookup<'_> {
        if slug == BUILTIN_SLUG {
            let builtin = &self.builtin;
            return if version == builtin.version {
                Lookup::Found(builtin)
            } else {
                Lookup::UnknownVersion(vec![&builtin.version])
            };
        }
        let visible = || {
            self.known.iter().filter(|known| {
                known.origin != Origin::BesideSuite || folder_of(&known.path) == folder_of(suite)
            })
        };
        let mut versions = Vec::new();
        for known in visible().filter(|known| known.file.slug.as_deref() == Some(slug)) {
            if let Some(other) = known.file.spec.as_ref().filter(|spec| spec.version != version) {
                versions.push(other.version.as_str());
                continue;
            }
            known.used.store(true, Relaxed);
            return known.file.spec.as_ref().map_or(Lookup::Unavailable, Lookup::Found);
        }
        versions.dedup();
        let given = || self.known.iter().filter(|known| known.origin == Origin::CommandLine);
        if !versions.is_empty() {
            Lookup::UnknownVersion(versions)
        } else if given().next().is_some() && given().all(|known| known.file.slug.is_some()) {
            Lookup::UnknownSlug(visible().filter_map(|known| known.file.slug.as_deref()).collect())
        } else {
            let slugs =
                visible().filter_map(|known| known.file.slug.as_deref()).chain([BUILTIN_SLUG]);
            plan::text::nearest(slug, slugs).map_or(Lookup::Unavailable, Lookup::SimilarSlug)
        }
    }

    /// Those of specs in use, and of specs that were asked for and are too broken to tell.
    pub fn findings(&self) -> Vec<Finding> {
        let matters = |known: &&Known| {
            known.used.load(Relaxed)
                || known.origin != Origin::BesideSuite && known.file.slug.is_none()
        };
        self.known.iter().filter(matters).flat_map(|known| known.file.findings.clone()).collect()
    }

    /// The applications among these whose calls were held against no spec.
    pub fn unchecked(&self, run: &BTreeSet<(System, String)>) -> BTreeSet<String> {
        let has_spec = |slug: &str| {
            self.known
                .iter()
                .any(|known| known.used.load(Relaxed) && known.file.slug.as_deref() == Some(slug))
        };
        let slugs = run.iter().filter_map(|(system, _)| Some(system.application()?.0));
        slugs.filter(|slug| *slug != BUILTIN_SLUG && !has_spec(slug)).map(String::from).collect()
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.known.iter().map(|known| known.path.as_path())
    }

    pub fn uncovered(&self, run: &BTreeSet<(System, String)>) -> Vec<(System, Vec<String>)> {
        let relevant = self
            .known
            .iter()
            .filter(|known| known.used.load(Relaxed) || known.origin == Origin::CommandLine);
        let uncovered = |spec: &Spec| {
            let system =
                System::Application { slug: spec.slug.clone(), version: spec.version.clone() };
            let idle = spec
                .ordinary_commands()
                .map(|command| command.name.clone())
                .filter(|name| !run.contains(&(system.clone(), name.clone())))
                .collect();
            (system, idle)
        };
        relevant
            .filter_map(|known| known.file.spec.as_ref())
            .map(uncovered)
            .collect::<BTreeMap<_, _>>()
            .into_iter()
            .collect()
    }
}

fn is_spec_name(path: &Path) -> bool {
    is_yaml(path)
        && path
            .file_name()
            .is_some_and(|name| name.to_string_lossy().to_lowercase().starts_with("config_"))
}
