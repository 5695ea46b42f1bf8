//! `text_compare`: a text output against a reference, line by line, with numbers within a tolerance.

use super::contrast::contrast;
use super::evidence::{Answer, Files};
use super::numbers::{approximate, decimal};
use super::ranking::{Rank, Ranking};
use crate::outcome::{Difference, DifferenceKind, Differences, Failure, Figure, Verdict};
use cif::{BigDecimal, Number};
use plan::text::{count, short};
use plan::{Deviations, TextComparison};
use regex::bytes::Regex;
use std::borrow::Cow;

/// The columns of a SHELX reflection: h, k, l, the intensity and its sigma. They may touch.
const HKL_WIDTHS: [usize; 5] = [4, 4, 4, 8, 8];

/// With its number in the file.
type Line<'t> = (usize, &'t [u8]);

#[derive(Default)]
struct Tolerance {
    absolute: BigDecimal,
    relative: BigDecimal,
}

pub(super) fn describe(check: &TextComparison) -> String {
    format!(
        "{} equals {}",
        check
            .place
            .output
            .as_ref()
            .map_or("the output".into(), |name| format!("the output {name}")),
        check.reference
    )
}

pub(super) fn check(check: &TextComparison, files: &Files) -> Answer {
    let output = files.output(check.place.output.as_deref())?;
    let ignored = check
        .ignored_lines
        .iter()
        .map(|pattern| plan::text::regex(pattern))
        .collect::<Option<Vec<_>>>();
    let ignored = ignored
        .ok_or_else(|| Verdict::Unanswerable("a pattern of `ignore_lines` is unusable".into()))?;
    Ok(compare(
        [&files.reference(&check.reference)?, output],
        &ignored,
        &check.deviations,
        files.detail().rows,
    )?)
}

fn compare(
    files: [&[u8]; 2],
    ignored: &[Regex],
    deviations: &Deviations,
    rows: usize,
) -> super::Checked {
    let read = |given: &Option<String>| given.as_deref().and_then(decimal).unwrap_or_default();
    let tolerance =
        Tolerance { absolute: read(&deviations.absolute), relative: read(&deviations.relative) };
    let mut ranking = Ranking::new(rows);
    let compared = walk(files, ignored, &tolerance, |kind, number, pair| {
        ranking.add(Rank::in_order(kind, number), b"lines", || difference(number, pair));
    });
    let found = ranking.finish();
    match found.rows.first() {
        None if compared == 0 => Err(Failure::new("nothing was compared")),
        None => Ok(format!("{} compared", count(compared, "line")).into()),
        Some(first) => {
            let reason = format!(
                "it differs in {}; the first is {}",
                count(found.total, "line"),
                first.in_words()
            );
            Err(Failure::new(reason).figure(Some(Figure::Differences(found))))
        }
    }
}

/// The lines that differ, with that first in which a number has moved most.
pub(super) fn changed_lines(files: [&[u8]; 2], rows: usize) -> Differences {
    let mut ranking = Ranking::new(rows);
    walk(files, &[], &Tolerance::default(), |kind, number, pair| {
        let size = match pair {
            [Some((_, old)), Some((_, new))] => largest_move([old, new]),
            _ => f64::INFINITY,
        };
        let rank = Rank { size, ..Rank::in_order(kind, number) };
        ranking.add(rank, b"lines", || difference(number, pair));
    });
    ranking.finish()
}

/// As a fraction of the larger number. A word that is not a number counts as wholly changed.
fn largest_move([old, new]: [&[u8]; 2]) -> f64 {
    let moved = |(old, new)| match (approximate(old), approximate(new)) {
        (Some(old), Some(new)) => (new - old).abs() / old.abs().max(new.abs()),
        _ => 1.0,
    };
    words(old).zip(words(new)).filter(|(old, new)| old != new).map(moved).fold(0.0, f64::max)
}

/// Tells `differs` of each line that does, with its number, and returns how many agree.
fn walk(
    files: [&[u8]; 2],
    ignored: &[Regex],
    tolerance: &Tolerance,
    mut differs: impl FnMut(DifferenceKind, usize, [Option<Line>; 2]),
) -> usize {
    let texts = files.map(decoded);
    let mut sides = texts.each_ref().map(|text| lines(text, ignored));
    let agree = |pair: [Option<Line>; 2]| match pair {
        [Some((_, one)), Some((_, other))] => one == other || tolerance.accepts_lines([one, other]),
        _ => false,
    };
    let mut report = |pair: [Option<Line>; 2]| match pair {
        [Some(_), Some((number, _))] => differs(DifferenceKind::Changed, number, pair),
        [None, Some((number, _))] => differs(DifferenceKind::Added, number, pair),
        [Some((number, _)), None] => differs(DifferenceKind::Lost, number, pair),
        [None, None] => {}
    };
    let (mut agreed, mut is_first) = (0, true);
    loop {
        let rests = sides.clone();
        let pair = sides.each_mut().map(Iterator::next);
        if pair == [None, None] {
            return agreed;
        } else if agree(pair) {
            agreed += 1;
            continue;
        }
        // Lines that were lost or added in one place would put all later ones out of step.
        if std::mem::take(&mut is_first) {
            let lengths = rests.clone().map(Iterator::count);
            let extra = lengths.map(|length| length - lengths[0].min(lengths[1]));
            if agree([0, 1].map(|side| rests[side].clone().nth(extra[side]))) {
                sides = rests;
                sides[0].by_ref().take(extra[0]).for_each(|line| report([Some(line), None]));
                sides[1].by_ref().take(extra[1]).for_each(|line| report([None, Some(line)]));
                continue;
            }
        }
        report(pair);
    }
}

/// A byte order mark says how. Without one, the bytes are compared as they are.
fn decoded(bytes: &[u8]) -> Cow<'_, [u8]> {
    match encoding_rs::Encoding::for_bom(bytes) {
        Some((encoding, _)) => encoding.decode(bytes).0.into_owned().into_bytes().into(),
        None => bytes.into(),
    }
}

/// Less those that are empty or ignored.
fn lines<'t>(text: &'t [u8], ignored: &'t [Regex]) -> impl Iterator<Item = Line<'t>> + Clone {
    let line_end = if text.contains(&b'\n') { b'\n' } else { b'\r' };
    let numbered = (1..).zip(text.split(move |&byte| byte == line_end).map(<[u8]>::trim_ascii_end));
    numbered.filter(|(_, line)| {
        !line.is_empty() && !ignored.iter().any(|pattern| pattern.is_match(line))
    })
}

fn difference(number: usize, pair: [Option<Line>; 2]) -> Difference {
    let name = format!("line {number}");
    if let [Some((_, one)), Some((_, other))] = pair {
        return contrast(name, [one, other]);
    }
    let shown = |(_, line): Line| {
        format!("'{}'", short(&String::from_utf8_lossy(&line[..line.len().min(1000)])))
    };
    let [expected, actual] = pair.map(|line| line.map_or("(no such line)".into(), shown));
    Difference::new(name, "", expected, actual)
}

impl Tolerance {
    fn accepts_lines(&self, lines: [&[u8]; 2]) -> bool {
        let [expected, actual] = match lines.map(reflection) {
            [Some(expected), Some(actual)] => [expected, actual],
            _ => lines.map(|line| words(line).collect()),
        };
        let is_reflection = reflection(lines[0]).is_some();
        let accepts = |(place, (one, other)): (usize, (&&[u8], &&[u8]))| {
            one == other
                || self.accepts_numbers([one, other], is_reflection && matches!(place, 3 | 4))
        };
        expected.len() == actual.len() && expected.iter().zip(&actual).enumerate().all(accepts)
    }

    /// Two whole numbers count or name something, unless they are known to be measured.
    fn accepts_numbers(&self, words: [&[u8]; 2], is_measured: bool) -> bool {
        let spelt = words.map(with_usual_exponent);
        let [Some(expected), Some(actual)] = spelt.each_ref().map(|word| Number::parse(word))
        else {
            return false;
        };
        if !is_measured
            && words.iter().all(|word| !word.contains(&b'.'))
            && expected.is_plain_integer()
            && actual.is_plain_integer()
        {
            return expected == actual;
        }
        let is_near = |[one, other]: [Option<BigDecimal>; 2]| {
            one.zip(other).is_some_and(|(one, other)| {
                (&other - &one).abs() <= self.absolute.clone().max(&self.relative * one.abs())
            })
        };
        let numbers = [expected, actual];
        is_near(numbers.map(|number| number.exact()))
            && (numbers.iter().all(|number| !number.has_uncertainty())
                || is_near(numbers.map(|number| number.uncertainty())))
    }
}

/// Fortran writes `1.5D+02`. Without the point and the sign, it could be a label.
fn with_usual_exponent(word: &[u8]) -> Cow<'_, [u8]> {
    match word.windows(2).position(|pair| matches!(pair, [b'D' | b'd', b'+' | b'-'])) {
        Some(at) if word.contains(&b'.') => [&word[..at], b"e", &word[at + 1..]].concat().into(),
        Some(_) | None => word.into(),
    }
}

/// Blanks part them, and so does punctuation, which stays as a word of its own.
fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_punctuation = |byte: &u8| b",;:=[]{}%".contains(byte);
    let pieces = line.split(u8::is_ascii_whitespace);
    pieces.flat_map(move |piece| {
        piece.chunk_by(move |one, next| !is_punctuation(one) && !is_punctuation(next))
    })
}

/// Its five numbers, and then any other words.
fn reflection(line: &[u8]) -> Option<Vec<&[u8]>> {
    let (mut fields, mut rest) = (Vec::new(), line);
    for (place, width) in HKL_WIDTHS.into_iter().enumerate() {
        let (field, later) = rest.split_at_checked(width)?;
        let field = field.trim_ascii_start();
        // Other lines of numbers may happen to fit the columns.
        Number::parse(field)
            .filter(|_| place >= 3 || !field.contains(&b'.') && field.len() < width)?;
        fields.push(field);
        rest = later;
    }
    Some(fields.into_iter().chain(words(rest)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changed(old: &str, new: &str) -> Vec<String> {
        let rows = changed_lines([old, new].map(str::as_bytes), 9).rows;
        rows.iter().map(|row| format!("{} {}", row.kind.unwrap().word(), row.name)).collect()
    }

    #[test]
    fn a_lost_line_is_one_difference_and_the_largest_move_comes_first() {
        assert_eq!(changed("a\nb\nc\nd", "a\nc\nd"), ["lost line 2"]);
        assert_eq!(changed("a\nd\ne", "a\nb\nc\nd\ne"), ["added line 2", "added line 3"]);
        assert_eq!(changed("0,1.0\n1,2.0", "0,1.001\n1,999"), ["changed line 2", "changed line 1"]);
    }

    #[test]
    fn only_measured_numbers_get_the_tolerance() {
        let deviations =
            Deviations { absolute: Some("1.5".into()), relative: Some("0.01".into()), su: None };
        for (reference, output, is_equal) in [
            ("C1 1 0.25 R1=0.03,", "C1  1   0.250 R1 = 0.04,\r\n\n", true),
            ("C1 1 0.25", "C1 2 0.25", false),
            ("C1 1 0.25", "C2 1 0.25", false),
            ("C1 1 0.25", "C1 1 nan", false),
            ("1.000D+03", "1.001D+03", true),
            ("1.000D+03", "1.000D+04", false),
            ("a 1.0(1)", "a 1.0", false),
            ("a\nb", "a", false),
            ("   1   0  1012345.6712345.67", "   1   0  1012346.0012340.00", true),
            ("   1   0  1012345.6712345.67", "   1   0  1092345.6712345.67", false),
            ("   1   0  10    1234      12", "   1   0  10    1235      12", true),
            ("   1   0  10   12.34    1.20", "   1   1  10   12.34    1.20", false),
            ("", "", false),
        ] {
            let verdict = compare([reference, output].map(str::as_bytes), &[], &deviations, 1);
            assert_eq!(verdict.is_ok(), is_equal, "{reference} | {output}");
        }
    }
}
