//! Reference data that is kept beside the checkout, because it is not ours to commit.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};

/// Says that a test is skipped for want of something. In CI that is a failure.
pub fn skip<T>(needed: &str) -> Option<T> {
    assert!(std::env::var_os("CI").is_none(), "CI must provide {needed}");
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    // Not eprintln!, whose output the test harness hides.
    std::io::stderr().write_all(format!("skipped {test}: needs {needed}\n").as_bytes()).unwrap();
    None
}

/// A path under `../shared`, if that is there.
pub fn shared(path: &str) -> Option<PathBuf> {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .find(|folder| folder.join(".ci").is_dir());
    let found = checkout.and_then(Path::parent).map(|parent| parent.join("shared").join(path));
    found.filter(|path| path.exists()).or_else(|| skip(&format!("../shared/{path}")))
}

/// The rows of a tab-separated file with a header.
pub fn table(path: &Path) -> Vec<HashMap<String, String>> {
    let text = std::fs::read_to_string(path).unwrap();
    let mut lines = text.lines().map(|line| line.split('\t').map(String::from));
    let header = lines.next().unwrap();
    let rows: Vec<_> = lines.map(|cells| header.clone().zip(cells).collect()).collect();
    assert!(!rows.is_empty());
    rows
}
