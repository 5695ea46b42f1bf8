//! File patterns, as a matrix, a fingerprint and `--watch` use them.

use globset::{GlobBuilder, GlobMatcher};
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

#[derive(Debug, Clone)]
pub struct FileGlob {
    /// The part of the pattern before its first wildcard, as written.
    prefix: PathBuf,
    root: PathBuf,
    /// `None` stands for the root, and all that it holds if it is a folder.
    matcher: Option<GlobMatcher>,
    depth: usize,
}

impl PartialEq for FileGlob {
    fn eq(&self, other: &Self) -> bool {
        self.root == other.root
            && self.matcher.as_ref().map(GlobMatcher::glob)
                == other.matcher.as_ref().map(GlobMatcher::glob)
    }
}

impl FileGlob {
    /// `None` if the pattern has an unclosed `[` or `{`.
    pub fn new(base: &Path, pattern: &str) -> Option<Self> {
        let pattern = pattern.replace('\\', "/");
        let Some(wildcard) = pattern.find(['*', '?', '[', '{']) else {
            return Some(FileGlob {
                root: base.join(&pattern),
                prefix: pattern.into(),
                matcher: None,
                depth: usize::MAX,
            });
        };
        let (prefix, rest) =
            pattern.split_at(pattern[..wildcard].rfind('/').map_or(0, |slash| slash + 1));
        let matcher =
            GlobBuilder::new(rest).literal_separator(true).build().ok()?.compile_matcher();
        let depth = if rest.contains("**") { usize::MAX } else { rest.split('/').count() };
        Some(FileGlob {
            prefix: prefix.into(),
            root: base.join(prefix),
            matcher: Some(matcher),
            depth,
        })
    }

    /// One file, or everything in one folder.
    pub fn all_of(path: &Path) -> Self {
        FileGlob { prefix: PathBuf::new(), root: path.into(), matcher: None, depth: usize::MAX }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn is_recursive(&self) -> bool {
        self.depth > 1
    }

    /// Whether a path, given from the root on, fits the pattern.
    pub fn matches(&self, below_root: &Path) -> bool {
        self.matcher.as_ref().is_none_or(|matcher| matcher.is_match(below_root))
    }

    /// The matching files, sorted, and spelt from the base as the pattern spells them.
    pub fn files(&self, with_hidden: bool) -> std::io::Result<Vec<PathBuf>> {
        if !self.root.exists() {
            return Ok(Vec::new());
        }
        let walk =
            WalkDir::new(&self.root).follow_links(true).max_depth(self.depth).sort_by_file_name();
        let mut files = Vec::new();
        for entry in walk.into_iter().filter_entry(|entry| with_hidden || !is_hidden(entry)) {
            let path = match &entry {
                Ok(entry) if entry.file_type().is_dir() => continue,
                Ok(entry) => entry.path(),
                Err(error) if error.loop_ancestor().is_some() => continue,
                // A broken link counts as a file, so that whoever reads it reports it.
                Err(error) => match error.path().filter(|path| !path.is_dir()) {
                    Some(path) => path,
                    None => return Err(std::io::Error::other(error.to_string())),
                },
            };
            let below = path.strip_prefix(&self.root).unwrap_or(path);
            if self.matches(below) {
                files.push(self.prefix.components().chain(below.components()).collect());
            }
        }
        Ok(files)
    }
}

/// Whether an entry below the root of a walk has a name that starts with a dot.
pub fn is_hidden(entry: &walkdir::DirEntry) -> bool {
    entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
}
