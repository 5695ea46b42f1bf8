//! The flat archive that the SBML Test Suite Database takes.

use super::{KeptFiles, Report};
use plan::Simulation;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use zip::write::SimpleFileOptions;

/// To be called before anything runs.
pub fn check_zip_names(suites: &[plan::Suite]) -> io::Result<()> {
    let of_sbml = suites.iter().filter(|suite| suite.systems.contains(&plan::System::Sbml));
    let mut names = BTreeSet::new();
    match of_sbml.flat_map(|suite| &suite.case_names).find(|name| !names.insert(*name)) {
        Some(name) => Err(io::Error::other(format!(
            "two folders have a case {name}; make one zip for each folder"
        ))),
        None => Ok(()),
    }
}

/// Every SBML case with an output, passing or not. Returns how many there are.
pub fn write_zip(path: &Path, report: &Report, saved: &dyn KeptFiles) -> io::Result<usize> {
    let outputs = (0..report.cases.len())
        .filter_map(|position| saved.of_case(position)?.outcome.as_ref())
        .flat_map(|outcome| &outcome.outputs);
    let results = outputs
        .filter(|output| output.name == Simulation::RESULTS && is_result_name(&output.filename));
    let (mut archive, mut written) = (zip::ZipWriter::new(tempfile::spooled_tempfile(64 << 20)), 0);
    for output in results {
        let name = &output.filename;
        written += 1;
        archive.start_file(name, SimpleFileOptions::default())?;
        archive.write_all(
            &saved
                .read(&output.content.digest)
                .ok_or_else(|| io::Error::other(format!("{name} is lost")))?,
        )?;
    }
    let mut finished = archive.finish()?;
    io::Seek::rewind(&mut finished)?;
    plan::disk::write_output(path, |file| io::copy(&mut finished, file).map(drop))?;
    Ok(written)
}

/// Whether the file is an archive of results and nothing else.
pub fn is_our_zip(path: &Path) -> bool {
    let Some(mut archive) = File::open(path).ok().and_then(|file| zip::ZipArchive::new(file).ok())
    else {
        return false;
    };
    (0..archive.len()).all(|index| {
        archive
            .by_index_raw(index)
            .is_ok_and(|file| str::from_utf8(file.name_raw()).is_ok_and(is_result_name))
    })
}

fn is_result_name(name: &str) -> bool {
    name.strip_suffix(".csv").is_some_and(Simulation::is_case_name)
}
