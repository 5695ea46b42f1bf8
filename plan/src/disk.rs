//! Reading with a limit, and writing so that no reader sees half a file.

use crate::limits::FILE_BYTES;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// What the name of a file starts with until it is complete.
pub const UNFINISHED_PREFIX: &str = ".unfinished-";
/// The random letters after it.
const UNFINISHED_LETTERS: usize = 6;

/// Reads a regular file of at most [`FILE_BYTES`].
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    read_up_to(path, FILE_BYTES)
}

pub fn read_up_to(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    size_up_to(path, limit)?;
    fs::read(path)
}

/// To be asked before opening, since opening a pipe can block for ever.
pub fn size_up_to(path: &Path, limit: u64) -> io::Result<u64> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
    }
    if metadata.len() > limit { Err(too_large(limit)) } else { Ok(metadata.len()) }
}

pub fn too_large(limit: u64) -> io::Error {
    let cause = format!("it is larger than the limit of {} MiB", limit >> 20);
    io::Error::new(io::ErrorKind::FileTooLarge, cause)
}

/// The first bytes of a regular file, or none if it is anything else.
pub fn head(path: &Path, length: usize) -> Vec<u8> {
    let mut head = Vec::new();
    if path.is_file() {
        // What cannot be read starts like nothing that we know.
        let _ = File::open(path).and_then(|file| file.take(length as u64).read_to_end(&mut head));
    }
    head
}

/// The folder that holds a file, also for a bare file name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Fills a new file and renames it to `path`, making folders as needed. Returns it still open.
pub fn replace(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<File> {
    let folder = folder_of(path);
    // Opened by hand, so that it gets the user's usual permissions and not a temporary file's.
    let open = |path: &Path| File::options().read(true).write(true).create_new(true).open(path);
    let mut builder = tempfile::Builder::new();
    builder.prefix(UNFINISHED_PREFIX).rand_bytes(UNFINISHED_LETTERS);
    let create = || builder.make_in(folder, open);
    let mut file = create().or_else(|_| fs::create_dir_all(folder).and_then(|()| create()))?;
    fill(file.as_file_mut())?;
    // On Windows, only the standard library's rename replaces a file that is open.
    fs::rename(file.path(), path)?;
    file.disable_cleanup(true);
    Ok(file.into_file())
}

/// Like [`replace`], for a path that the user chose. A link, a device or a pipe is written
/// through, and a file keeps its permissions.
pub fn write_output(
    path: &Path,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<File> {
    if is_stream(path) {
        let mut whole = tempfile::tempfile()?;
        fill(&mut whole)?;
        io::Seek::rewind(&mut whole)?;
        io::copy(&mut whole, &mut File::options().append(true).open(path)?)?;
        return Ok(whole);
    }
    let path = real_path(path)?;
    remove_abandoned(folder_of(&path));
    replace(&path, |file| {
        // It tells others that the writer lives. A file system without locks only keeps litter.
        let _ = file.try_lock();
        if let Ok(old) = fs::metadata(&path) {
            file.set_permissions(old.permissions())?;
        }
        fill(file)?;
        let _ = file.unlock();
        Ok(())
    })
}

/// Whether a path is a device, a pipe, or a name for one of our own open files.
pub fn is_stream(path: &Path) -> bool {
    let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"]
        .iter()
        .any(|name| path.starts_with(name));
    is_descriptor || fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// Removes the unfinished files of writers that were killed.
pub fn remove_abandoned(folder: &Path) {
    let is_unfinished = |name: &str| {
        name.strip_prefix(UNFINISHED_PREFIX).is_some_and(|rest| rest.len() == UNFINISHED_LETTERS)
    };
    let is_abandoned = |entry: &fs::DirEntry| -> io::Result<bool> {
        let metadata = entry.metadata()?;
        // A writer locks its file just after making it, and unlocks it just before renaming it.
        let is_settled = metadata.modified()?.elapsed().is_ok_and(|age| age.as_secs() >= 1);
        Ok(metadata.is_file() && is_settled && File::open(entry.path())?.try_lock().is_ok())
    };
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(is_unfinished)
            && is_abandoned(&entry).unwrap_or(false)
        {
            let _ = fs::remove_file(entry.path());
        }
    }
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

/// As a CI service names a file. `None` outside a git work tree.
pub fn repository_path(real: &Path) -> Option<String> {
    // In a submodule, `.git` is a file.
    let root_by =
        |is_git: fn(&Path) -> bool| real.ancestors().find(|folder| is_git(&folder.join(".git")));
    let root = root_by(Path::is_dir).or_else(|| root_by(Path::exists))?;
    Some(portable(real.strip_prefix(root).ok()?))
}

/// An absolute path with its links resolved, also where they lead to nothing yet.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    match (path.canonicalize(), path.file_name()) {
        (Err(error), Some(name)) if error.kind() == io::ErrorKind::NotFound => {
            match fs::read_link(path) {
                Ok(target) => real_path(&folder_of(path).join(target)),
                Err(_) => Ok(real_path(folder_of(path))?.join(name)),
            }
        }
        (result, _) => result,
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use std::io::Write;

    #[test]
    fn an_output_goes_through_a_link_even_to_a_file_that_is_not_there_yet() {
        let folder = tempfile::tempdir().unwrap();
        let link = folder.path().join("link");
        std::os::unix::fs::symlink("kept/target", &link).unwrap();
        for content in ["first", "second"] {
            write_output(&link, |file| file.write_all(content.as_bytes())).unwrap();
            assert!(link.is_symlink());
            assert_eq!(fs::read_to_string(folder.path().join("kept/target")).unwrap(), content);
        }
    }

    #[test]
    fn only_an_unfinished_file_without_a_writer_is_removed() {
        let folder = tempfile::tempdir().unwrap();
        let names = [".unfinished-killed", ".unfinished-living", ".unfinished-thesis.tex"];
        let files = names.map(|name| File::create(folder.path().join(name)).unwrap());
        files.iter().for_each(|file| file.set_modified(std::time::UNIX_EPOCH).unwrap());
        files[1].lock().unwrap();
        remove_abandoned(folder.path());
        assert_eq!(names.map(|name| folder.path().join(name).exists()), [false, true, true]);
    }

    #[test]
    fn any_text_gives_a_name_that_stays_in_its_folder() {
        for text in ["", "..", "../../x", "C:\\a", "a\nb", &"é".repeat(400)] {
            assert!(is_plain_name(&plain_name(text)), "{text}");
        }
    }
}
