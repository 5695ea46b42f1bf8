//! The flat archive that the SBML Test Suite Database takes.

use crate::schedule::Execution;
use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;
use zip::write::SimpleFileOptions;

/// Every SBML case with an output, passing or not. Returns how many there are.
pub fn write_zip(path: &Path, execution: &Execution) -> io::Result<usize> {
    let mut names = BTreeSet::new();
    plan::disk::replace(path, |file| {
        let mut archive = zip::ZipWriter::new(io::BufWriter::new(file));
        for (position, case) in execution
            .report
            .cases
            .iter()
            .enumerate()
            .filter(|(_, case)| plan::Simulation::is_case_name(&case.name))
        {
            let name = format!("{}.csv", case.name);
            for (_, bytes) in
                execution.files(position)?.into_iter().filter(|(filename, _)| *filename == name)
            {
                if !names.insert(name.clone()) {
                    return Err(io::Error::other(format!(
                        "two folders have a case {}; make one zip for each folder",
                        case.name
                    )));
                }
                archive.start_file(&name, SimpleFileOptions::default())?;
                archive.write_all(&bytes)?;
            }
        }
        archive.finish()?.flush()
    })?;
    Ok(names.len())
}
