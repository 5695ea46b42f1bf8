//! `result_type: text`, and the tests of text that CIF values share.

use super::evidence::{Answer, Files};
use super::{Checked, contrast};
use crate::outcome::{Ending, Failure, Verdict};
use plan::text::short;
use plan::{TextCheck, TextSource, TextTest};
use regex::bytes::Regex;

pub(super) fn describe(check: &TextCheck) -> String {
    format!("{} {}", describe_source(&check.source), describe_test(&check.test, check.is_negated))
}

fn describe_source(source: &TextSource) -> String {
    match source {
        TextSource::Stdout => "stdout".into(),
        TextSource::Stderr => "stderr".into(),
        TextSource::Error => "the error message".into(),
        TextSource::Output(name) => format!("the output {name}"),
    }
}

fn describe_test(test: &TextTest, is_negated: bool) -> String {
    match (test, is_negated) {
        (TextTest::Contain(part), false) => describe_contain(part),
        (TextTest::Regex(pattern), false) => describe_regex(pattern),
        (TextTest::Match(whole), false) => format!("is \"{}\"", short(whole.trim())),
        (TextTest::Contain(part), true) => format!("does not contain \"{}\"", short(part)),
        (TextTest::Regex(pattern), true) => format!("does not match /{}/", short(pattern)),
        (TextTest::Match(whole), true) => format!("is not \"{}\"", short(whole.trim())),
    }
}

pub(super) fn describe_contain(part: &str) -> String {
    format!("contains \"{}\"", short(part))
}

pub(super) fn describe_regex(pattern: &str) -> String {
    format!("matches /{}/", short(pattern))
}

pub(super) fn check(TextCheck { source, test, is_negated }: &TextCheck, files: &Files) -> Answer {
    let outcome = files.evidence.outcome;
    let bytes = match (source, &outcome.ending) {
        (TextSource::Stdout, _) => {
            outcome.streams.map(|streams| files.bytes(&streams.stdout.digest)).transpose()?
        }
        (TextSource::Stderr, _) => {
            outcome.streams.map(|streams| files.bytes(&streams.stderr.digest)).transpose()?
        }
        (TextSource::Error, Ending::Failed(reason)) => reason.as_deref().map(str::as_bytes),
        (TextSource::Error, _) if *is_negated => Some(&[][..]),
        (TextSource::Error, _) => return Err(Failure::new("the command did not fail").into()),
        (TextSource::Output(name), _) => Some(files.output(Some(name))?),
    };
    match bytes {
        Some(bytes) => Ok(apply(test, *is_negated, bytes)?),
        None => Err(Verdict::Unanswerable(format!(
            "QCrBox does not report {} of this command, so it cannot be checked; `backend: local` captures it",
            describe_source(source)
        ))),
    }
}

fn apply(test: &TextTest, is_negated: bool, bytes: &[u8]) -> Checked {
    let (mut text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    let (TextTest::Contain(expectation)
    | TextTest::Regex(expectation)
    | TextTest::Match(expectation)) = test;
    if malformed && !expectation.is_ascii() {
        require_utf8(bytes)?;
    }
    if text.contains("\r\n") {
        text = text.replace("\r\n", "\n").into();
    }
    let (found, seen) = match test {
        TextTest::Contain(part) => (text.find(part.as_str()), text.trim()),
        TextTest::Regex(pattern) => {
            let regex = plan::text::regex(pattern)
                .ok_or_else(|| Failure::new("the pattern is unusable"))?;
            let start = || {
                regex
                    .find(text.as_bytes())
                    .map_or(text.len().saturating_sub(1), |found| found.start())
            };
            (matches(&regex, text.as_bytes()).then(start), text.strip_suffix('\n').unwrap_or(&text))
        }
        TextTest::Match(whole) => ((text.trim() == whole.trim()).then_some(0), text.trim()),
    };
    let line_at = |start: usize| {
        let index = memchr::memchr_iter(b'\n', &text.as_bytes()[..start]).count();
        (format!("line {}", index + 1), text.lines().nth(index).unwrap_or_default())
    };
    let (place, seen) = match (found, is_negated) {
        (Some(start), false) => return Ok(format!("\"{}\"", short(line_at(start).1)).into()),
        (None, true) => return Ok(Default::default()),
        (None, false) => ("it".into(), seen),
        (Some(start), true) => line_at(start),
    };
    let actual = format!("\"{}\"", short(seen));
    let figure = match test {
        TextTest::Match(whole) if !is_negated => {
            contrast::figure([whole.trim(), seen].map(str::as_bytes))
        }
        TextTest::Match(_) | TextTest::Contain(_) | TextTest::Regex(_) => None,
    };
    Err(Failure::new(format!("{place} is {actual}"))
        .comparing(describe_test(test, is_negated), actual)
        .figure(figure))
}

pub(super) fn contains(text: &[u8], part: &str) -> bool {
    memchr::memmem::find(text, part.as_bytes()).is_some()
}

/// As in Python, `$` also matches before a last line end. `\z` is the very end.
pub(super) fn matches(regex: &Regex, text: &[u8]) -> bool {
    let is_lenient = || regex.as_str().contains('$') && !regex.as_str().contains(r"\z");
    regex.is_match(text)
        || text.strip_suffix(b"\n").is_some_and(|line| is_lenient() && regex.is_match(line))
}

/// For text that meets an expectation with letters beyond ASCII. Encodings are never guessed.
pub(super) fn require_utf8(text: &[u8]) -> Checked<()> {
    let reason =
        "the value is not UTF-8 (perhaps Latin-1), so it cannot be compared with non-ASCII text";
    str::from_utf8(text).map(drop).map_err(|_| Failure::new(reason))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_regex_sees_the_white_space_around_a_text() {
        let passes = |pattern: &str, text: &str| {
            apply(&TextTest::Regex(pattern.into()), false, text.as_bytes()).is_ok()
        };
        assert!(
            passes("^done$", "done\n")
                && passes("^done$", "done\r\n")
                && passes(r"^  a\n\z", "  a\n")
        );
        assert!(
            !passes("^done", "  done")
                && !passes("done$", "done \n")
                && !passes("done$", "done\n\n")
        );
        assert!(!passes(r"done\z", "done\n") && !passes("^$", " \n"));
    }
}
