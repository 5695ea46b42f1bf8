//! Where a suite's files may come from. A pre-merge job must not pack its machine's secrets.

use std::path::{Path, PathBuf};

pub struct Project {
    /// What the suite's paths are relative to.
    pub folder: PathBuf,
    pub roots: Vec<PathBuf>,
    allowed: Vec<PathBuf>,
}

#[derive(Clone, Copy)]
pub enum Refusal {
    Outside,
    Hidden,
    /// The next run would replace it.
    SavedOutput,
}

impl Project {
    /// The git work tree around a folder, or else that folder and the current one.
    pub fn around(folder: &Path, allowed: &[PathBuf]) -> Self {
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.into());
        let roots = match folder.ancestors().find(|ancestor| ancestor.join(".git").exists()) {
            Some(work_tree) => vec![work_tree.into()],
            None => Path::new(".").canonicalize().into_iter().chain([folder.clone()]).collect(),
        };
        Project { folder, roots, allowed: allowed.into() }
    }

    /// `real` has its links resolved.
    pub fn admits(&self, real: &Path) -> Result<(), Refusal> {
        let mut verdict = Err(Refusal::Outside);
        for inside in self.roots.iter().filter_map(|root| real.strip_prefix(root).ok()) {
            if !inside.iter().any(|part| part.as_encoded_bytes().starts_with(b".")) {
                return Ok(());
            }
            verdict = Err(Refusal::Hidden);
        }
        if self.allowed.iter().any(|allowed| real.starts_with(allowed)) { Ok(()) } else { verdict }
    }
}
