//! The files of the checkout that go into each container. They are read once, so that an edit in
//! mid-run cannot give two containers different code under one identity.

use super::ContainerApplication;
use super::engine::Image;
use crate::outcome::{IoContext, IoError};
use crate::process::{self, BYTECODE_FOLDER};
use plan::Digest;
use std::io;
use std::path::PathBuf;
use walkdir::WalkDir;

const MOST_BYTES: u64 = 256 << 20;
/// For a spec that comes without the files beside it.
const SPEC_FOLDER: &str = "/tmp/qcrbox-suite";

pub struct Overlay {
    pub files: Vec<SourceFile>,
    /// Those that are empty, and that a command may count on. Relative.
    pub folders: Vec<String>,
    replaces_sources: bool,
}

pub struct SourceFile {
    /// Relative.
    pub path: String,
    pub content: Vec<u8>,
    pub is_executable: bool,
}

impl Overlay {
    pub fn read(settings: &ContainerApplication) -> Result<Overlay, IoError> {
        let mut overlay = Overlay {
            files: Vec::new(),
            folders: Vec::new(),
            replaces_sources: settings.overlays_sources,
        };
        let (Some(sources), Some(spec)) = (settings.sources(), &settings.spec_path) else {
            return Ok(overlay);
        };
        let folder = plan::disk::folder_of(spec);
        let is_output = |entry: &walkdir::DirEntry| {
            plan::disk::real_path(entry.path()).is_ok_and(|real| settings.outputs.contains(&real))
        };
        let is_source = |entry: &walkdir::DirEntry| {
            entry.depth() == 0
                || !(plan::glob::is_hidden(entry)
                    || entry.file_name() == BYTECODE_FOLDER
                    || is_output(entry)
                    || (settings.is_of_tests)(entry.path()))
        };
        let mut left = MOST_BYTES;
        let mut add = |entry: walkdir::Result<walkdir::DirEntry>| -> io::Result<()> {
            let entry = entry?;
            let file = entry.metadata()?;
            let path =
                plan::disk::portable(entry.path().strip_prefix(folder).unwrap_or(entry.path()));
            if file.is_dir()
                && entry.depth() > 0
                && std::fs::read_dir(entry.path())?.next().is_none()
            {
                overlay.folders.push(path);
            } else if file.is_file() {
                left = left
                    .checked_sub(file.len())
                    .ok_or_else(|| plan::disk::too_large(MOST_BYTES))?;
                overlay.files.push(SourceFile {
                    path,
                    content: std::fs::read(entry.path())?,
                    is_executable: process::is_executable(&file),
                });
            }
            Ok(())
        };
        let entries = WalkDir::new(sources).follow_links(true).sort_by_file_name().into_iter();
        entries.filter_entry(is_source).try_for_each(&mut add).cannot("read", sources.display())?;
        Ok(overlay)
    }

    /// Where its files go.
    pub fn folder(&self, image: &Image) -> PathBuf {
        if self.replaces_sources { image.home.clone() } else { SPEC_FOLDER.into() }
    }

    pub fn digest(&self) -> Digest {
        let of_file = |file: &SourceFile| {
            Digest::of_parts([
                file.path.as_bytes(),
                &file.content,
                &[file.is_executable.into(), self.replaces_sources.into()],
            ])
        };
        let files: Vec<_> = self.files.iter().map(of_file).collect();
        let folders = self.folders.iter().map(String::as_bytes);
        Digest::of_parts(files.iter().map(|file| &file.0[..]).chain(folders))
    }
}
