//! `result_type: text`.

use super::{Checked, Evidence, Verdict, describe, failure};
use plan::{Status, TextSource, TextTest};

pub(super) fn check(source: &TextSource, test: &TextTest, evidence: &Evidence) -> Verdict {
    let outcome = evidence.outcome;
    let stream = |index: usize| outcome.streams.map(|digests| &evidence.blobs[&digests[index]][..]);
    let bytes = match source {
        TextSource::Stdout => stream(0),
        TextSource::Stderr => stream(1),
        TextSource::Error if outcome.status != Status::Failed => {
            return Verdict::Failed(failure("the command did not fail"));
        }
        TextSource::Error => outcome.error.as_deref().map(str::as_bytes),
        TextSource::Output(name) => match outcome.output(Some(name)) {
            Ok(output) => Some(&evidence.blobs[&output.digest][..]),
            Err(reason) => return Verdict::Failed(failure(reason)),
        },
    };
    match bytes {
        Some(bytes) => apply(test, bytes).into(),
        None => Verdict::Unanswerable(format!(
            "QCrBox does not report {} of this command, so it cannot be checked; `backend: local` captures it",
            describe::source(source)
        )),
    }
}

fn apply(test: &TextTest, bytes: &[u8]) -> Checked {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    let (TextTest::Contain(expectation)
    | TextTest::Regex(expectation)
    | TextTest::Match(expectation)) = test;
    if malformed && !expectation.is_ascii() {
        require_utf8(bytes)?;
    }
    let text = text.replace("\r\n", "\n");
    let passes = match test {
        TextTest::Contain(part) => contains(text.as_bytes(), part),
        TextTest::Regex(pattern) => {
            plan::text::regex(pattern).is_some_and(|regex| regex.is_match(text.trim().as_bytes()))
        }
        TextTest::Match(whole) => text.trim() == whole.trim(),
    };
    let actual = || format!("\"{}\"", plan::text::short(text.trim()));
    if passes {
        Ok(())
    } else {
        Err(failure(format!("it is {}", actual())).comparing(describe::text(test), actual()))
    }
}

pub(super) fn contains(text: &[u8], part: &str) -> bool {
    memchr::memmem::find(text, part.as_bytes()).is_some()
}

/// For text that meets an expectation with letters beyond ASCII. Encodings are never guessed.
pub(super) fn require_utf8(text: &[u8]) -> Checked {
    let reason =
        "the value is not UTF-8 (perhaps Latin-1), so it cannot be compared with non-ASCII text";
    str::from_utf8(text).map(drop).map_err(|_| failure(reason))
}
