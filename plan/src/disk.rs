//! Reading with a limit, and writing so that no reader sees half a file.

use crate::limits::FILE_BYTES;
use std::fs::{self, File};
use std::io;
use std::path::Path;

/// Reads a regular file of at most [`FILE_BYTES`].
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    read_up_to(path, FILE_BYTES)
}

pub fn read_up_to(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    // Asked before opening, since opening a pipe can block for ever.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
    }
    if metadata.len() > limit {
        let cause = format!("it is larger than the limit of {} MiB", limit >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
    }
    fs::read(path)
}

/// The folder that holds a file, also for a bare file name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// What the name of a file starts with until it is complete.
pub const UNFINISHED_PREFIX: &str = ".unfinished-";

/// Fills a new file and renames it to `path`, making folders as needed. Returns it still open.
pub fn replace(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<File> {
    let folder = folder_of(path);
    // Opened by hand, so that it gets the user's usual permissions and not a temporary file's.
    let open = |path: &Path| File::options().read(true).write(true).create_new(true).open(path);
    let create = || tempfile::Builder::new().prefix(UNFINISHED_PREFIX).make_in(folder, open);
    let mut file = create().or_else(|_| fs::create_dir_all(folder).and_then(|()| create()))?;
    fill(file.as_file_mut())?;
    Ok(file.persist(path)?)
}

/// Whether a name stays in the folder that it is joined to, on any platform.
pub fn is_plain_name(name: &str) -> bool {
    let has_drive = name.as_bytes().get(1) == Some(&b':');
    !matches!(name, "" | "." | "..")
        && name.len() <= 255
        && !has_drive
        && !name.contains(|c: char| c == '/' || c == '\\' || c.is_control())
}

/// A short file name that resembles any text and passes [`is_plain_name`].
pub fn plain_name(text: &str) -> String {
    let keep = |c: char| if c.is_alphanumeric() || "-_.".contains(c) { c } else { '_' };
    let name: String = text.chars().map(keep).collect();
    // The end holds the extension, and what tells the cases of a matrix apart.
    match name[name.ceil_char_boundary(name.len().saturating_sub(120))..].trim_start_matches('.') {
        "" => "_".into(),
        name => name.into(),
    }
}

/// A path with forward slashes, as plans and reports spell it on every platform.
pub fn portable(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// An absolute path with its links resolved, as far as it exists.
pub fn real_path(path: &Path) -> io::Result<std::path::PathBuf> {
    match (path.canonicalize(), path.file_name()) {
        (Err(error), Some(name)) if error.kind() == io::ErrorKind::NotFound => {
            Ok(real_path(folder_of(path))?.join(name))
        }
        (result, _) => result,
    }
}
