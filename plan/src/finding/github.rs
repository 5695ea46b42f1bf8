//! The workflow commands that annotate a line in GitHub Actions.

use super::Severity;
use crate::text::{printable, printable_lines};

pub struct Place<'a> {
    pub file: &'a str,
    pub line: usize,
    pub column: usize,
}

pub fn annotation(severity: Severity, place: Place, title: &str, message: &str) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\n', "%0A");
    let property = |text: &str| data(&printable(text)).replace(':', "%3A").replace(',', "%2C");
    let Place { file, line, column } = place;
    let (level, file, title) = (severity.word(), property(file), property(title));
    format!(
        "::{level} file={file},line={line},col={column},title={title}::{}",
        data(&printable_lines(message))
    )
}
