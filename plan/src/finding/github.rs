//! What GitHub Actions shows: annotations on lines, and a summary of the job.

use super::Severity;
use crate::text::{cut, printable, printable_lines};

/// GitHub shows no more of one level for a step.
pub const SHOWN_ANNOTATIONS: usize = 10;
/// It drops a summary of over 1 MiB, and other tools may add to that of the same step.
const SUMMARY_BYTES: usize = 500_000;

pub struct Annotation {
    pub severity: Severity,
    /// From the repository's root.
    pub file: Option<String>,
    /// The line and the column.
    pub position: Option<(usize, usize)>,
    pub title: String,
    pub message: String,
}

impl Annotation {
    pub fn command(&self) -> String {
        let data = |text: &str| text.replace('%', "%25").replace('\n', "%0A");
        let property = |text: &str| data(&printable(text)).replace(':', "%3A").replace(',', "%2C");
        let file =
            self.file.as_ref().map(|file| format!("file={},", property(file))).unwrap_or_default();
        let position = self
            .position
            .map(|(line, column)| format!("line={line},col={column},"))
            .unwrap_or_default();
        format!(
            "::{} {file}{position}title={}::{}",
            self.severity.word(),
            property(&self.title),
            data(&printable_lines(&self.message))
        )
    }

    /// As HTML on one line, where nothing is read as Markdown.
    fn row(&self) -> String {
        let cell = |text: &str| {
            let text = printable_lines(&cut(text, 1000))
                .replace('&', "&amp;")
                .replace('<', "&lt;")
                .replace('>', "&gt;");
            format!("<td><code>{}</code></td>", text.replace('\n', "<br>"))
        };
        let line = self.position.map(|(line, _)| format!(":{line}")).unwrap_or_default();
        let place = format!("{}{line}", self.file.as_deref().unwrap_or_default());
        format!("<tr>{}{}{}</tr>\n", cell(&self.title), cell(&place), cell(&self.message))
    }
}

/// Markdown for the file that `GITHUB_STEP_SUMMARY` names. `headline` is our own text.
pub fn summary(headline: &str, annotations: &[Annotation]) -> String {
    let (mut rows, mut listed) = (String::new(), 0);
    while listed < annotations.len() && rows.len() < SUMMARY_BYTES {
        rows += &annotations[listed].row();
        listed += 1;
    }
    let table = if rows.is_empty() { rows } else { format!("<table>\n{rows}</table>\n\n") };
    let rest = match annotations.len() - listed {
        0 => String::new(),
        left => format!("The log has {left} more.\n\n"),
    };
    format!("### qcrbox-suite: {headline}\n\n{table}{rest}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_summary_keeps_text_as_text_and_stays_under_the_limit() {
        let annotation = |_| Annotation {
            severity: Severity::Error,
            file: None,
            position: None,
            title: "</code><img>".into(),
            message: "a\n\n# b ".repeat(500),
        };
        let text = summary("9 failed", &(0..5000).map(annotation).collect::<Vec<_>>());
        assert!(
            text.len() < 1 << 20
                && text.contains(" more.")
                && !text.contains("<img")
                && !text.contains("\n# b")
        );
    }
}
