//! Result files that exist already, named as users name them.

use super::{Sampling, add_result, simulation};
use crate::backend::{Backend, Job};
use crate::outcome::{Completed, Trouble};
use foldhash::{HashMap, HashSet};
use plan::spec::Spec;
use plan::{Action, Digest, Recipe, Simulation};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// The CSV files of a folder, by the five digits in their names.
pub(super) struct Listing {
    folder: PathBuf,
    by_case: HashMap<String, Vec<String>>,
}

impl Listing {
    pub fn of(folder: &Path) -> io::Result<Self> {
        let entries = std::fs::read_dir(folder)?
            .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
        let names = entries.collect::<io::Result<HashSet<_>>>()?;
        let mut by_case: HashMap<String, Vec<String>> = HashMap::default();
        for name in names
            .iter()
            .filter(|name| name.to_lowercase().ends_with(".csv") && !name.starts_with('.'))
        {
            let Some(case) = name
                .rsplit(|c: char| !c.is_ascii_digit())
                .find(|digits| Simulation::is_case_name(digits))
            else {
                continue;
            };
            // In a case's own folder this is the expected result, which would pass against itself.
            if *name != format!("{case}-results.csv")
                || !names.contains(&format!("{case}-settings.txt"))
            {
                by_case.entry(case.into()).or_default().push(name.clone());
            }
        }
        Ok(Listing { folder: folder.into(), by_case })
    }

    pub fn read(&self, case: &str) -> Result<Vec<u8>, String> {
        let exact = format!("{case}.csv");
        let name = match self.by_case.get(case).map_or(&[][..], Vec::as_slice) {
            [] => return Err(format!("there is no output file {exact}")),
            [only] => only,
            several if several.contains(&exact) => &exact,
            several => {
                let mut names = several.to_vec();
                names.sort();
                return Err(format!(
                    "several files could be its output: {}; keep one",
                    names.join(", ")
                ));
            }
        };
        plan::disk::read(&self.folder.join(name))
            .map_err(|error| format!("cannot read {name}: {error}"))
    }
}

pub(super) struct Existing {
    listing: Listing,
    /// Each file's content when it was first read, which is what its cache key holds.
    digests: HashMap<String, OnceLock<Option<Digest>>>,
    sampling: Sampling,
}

impl Existing {
    pub fn list(folder: &Path, sampling: Sampling) -> io::Result<Self> {
        let listing = Listing::of(folder)?;
        Ok(Existing {
            digests: listing.by_case.keys().map(|case| (case.clone(), OnceLock::new())).collect(),
            listing,
            sampling,
        })
    }
}

impl Backend for Existing {
    fn interface(&self) -> Option<&Spec> {
        None
    }

    fn run(&self, job: &Job) -> Result<Completed, Trouble> {
        let case = simulation(job.action)?.case;
        let bytes = self.listing.read(case).map_err(Trouble::Error)?;
        job.start();
        let mut completed = Completed::ended(None);
        add_result(&mut completed, case, bytes);
        let read = Some(completed.outcome.outputs[0].digest);
        if *self.digests[case].get_or_init(|| read) != read {
            return Err(Trouble::Error("its output file changed during the run".into()));
        }
        Ok(completed)
    }

    fn extend_recipe(&self, action: &Action, recipe: &mut Recipe) {
        self.sampling.extend_recipe(action, recipe);
        let Some((case, cell)) = Simulation::of(action)
            .and_then(|simulation| self.digests.get_key_value(simulation.case))
        else {
            return;
        };
        if let Some(digest) =
            cell.get_or_init(|| self.listing.read(case).ok().map(|bytes| Digest::of(&bytes)))
        {
            recipe.add("input from --outputs", digest);
        }
    }

    fn caches_outputs(&self) -> bool {
        false
    }
}
