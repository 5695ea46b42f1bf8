//! Shows two texts that differ so that they look different.

use crate::outcome::{Difference, Differences, Figure};
use plan::text::{cut, short};

/// How much of a line is shown before the place where it differs.
const LEAD_BYTES: usize = 80;
/// A patch is made from at most so many lines of each text, from the first that differs.
const PATCH_LINES: usize = 1000;

/// The first line that differs. Its `row` says where that is, if the texts have several.
pub fn contrast(name: impl ToString, texts: [&[u8]; 2]) -> Difference {
    let same = texts[0].iter().zip(texts[1]).take_while(|(one, other)| one == other).count();
    // A text that ends where the other's line does lacks the next line.
    let ends_line = texts.iter().all(|text| text.get(same).is_none_or(|&byte| byte == b'\n'));
    let longer = if texts[0].len() > texts[1].len() { texts[0] } else { texts[1] };
    let differing = longer.len().min(same + usize::from(ends_line));
    let line_start = memchr::memrchr(b'\n', &longer[..differing]).map_or(0, |end| end + 1);
    let from = line_start.max(differing.saturating_sub(LEAD_BYTES));
    let lines = texts.map(|text| {
        let rest = text.get(from..)?;
        Some(String::from_utf8_lossy(
            &rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len()).min(1000)],
        ))
    });
    let only_blanks = match &lines {
        [Some(one), Some(other)] => without_blanks(one).eq(without_blanks(other)),
        _ => false,
    };
    let [expected, actual] = lines.map(|line| match line {
        None => "(no such line)".into(),
        Some(line) => {
            let line = if only_blanks { with_visible_blanks(&line).into() } else { line };
            format!("'{}{}'", if from > line_start { "…" } else { "" }, short(&line))
        }
    });
    if !texts.iter().any(|text| text.contains(&b'\n')) {
        return Difference::new(name, "", expected, actual);
    }
    let skipped = memchr::memchr_iter(b'\n', &longer[..line_start]).count();
    Difference {
        patch: Some(patch(texts.map(|text| text.get(line_start..).unwrap_or_default()), skipped)),
        ..Difference::new(name, format!("line {}", skipped + 1), expected, actual)
    }
}

/// For two texts that a message would cut short or show alike. `None` if they are plainly different.
pub fn if_subtle(name: &str, texts: [&[u8]; 2]) -> Option<Difference> {
    let row = contrast(name, texts);
    let is_as_written = |(shown, text): (&String, &[u8])| {
        shown.len() == text.len() + 2 && shown.as_bytes()[1..].starts_with(text)
    };
    let is_plain = [&row.expected, &row.actual].into_iter().zip(texts).all(is_as_written);
    (!is_plain).then_some(row)
}

pub fn figure(texts: [&[u8]; 2]) -> Option<Figure> {
    let rows = vec![if_subtle("the text", texts)?];
    Some(Figure::Differences(Differences { total: 1, rows, categories: Vec::new() }))
}

fn without_blanks(line: &str) -> impl Iterator<Item = char> {
    line.chars().filter(|c| !c.is_whitespace())
}

fn with_visible_blanks(line: &str) -> String {
    let visible = |c: char| match c {
        ' ' => "·".into(),
        '\t' => "→".into(),
        other if other.is_whitespace() => other.escape_default().collect(),
        other => String::from(other),
    };
    line.chars().map(visible).collect()
}

/// `skipped` lines came before both.
fn patch(texts: [&[u8]; 2], skipped: usize) -> String {
    let [old, new] =
        texts.map(|text| text.split(|&byte| byte == b'\n').take(PATCH_LINES).collect::<Vec<_>>());
    let changes = similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new);
    let mut patch = String::new();
    for change in changes.iter().filter(|change| change.tag() != similar::DiffTag::Equal) {
        let (lost, added) = (change.old_range(), change.new_range());
        patch += &format!(
            "@@ -{},{} +{},{} @@\n",
            skipped + lost.start + 1,
            lost.len(),
            skipped + added.start + 1,
            added.len()
        );
        for (sign, lines) in [('-', &old[lost]), ('+', &new[added])] {
            patch.extend(lines.iter().map(|line| {
                format!(
                    "{sign}{}\n",
                    cut(&String::from_utf8_lossy(&line[..line.len().min(2000)]), 400)
                )
            }));
        }
    }
    patch
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(one: &str, other: &str) -> [String; 3] {
        let Difference { row, expected, actual, .. } =
            contrast("", [one, other].map(str::as_bytes));
        [row, expected, actual]
    }

    #[test]
    fn two_texts_never_look_alike() {
        assert_eq!(shown("a b", "a  b"), ["", "'a·b'", "'a··b'"]);
        assert_eq!(shown("x\na\tb", "x\na\u{a0}b "), ["line 2", "'a→b'", "'a\\u{a0}b·'"]);
        assert_eq!(shown("x", "x\ny"), ["line 2", "(no such line)", "'y'"]);
        let [_, one, other] = shown(&("z".repeat(500) + "1"), &("z".repeat(500) + "2"));
        assert!(one.ends_with("z1'") && other.ends_with("z2'"));
    }

    #[test]
    fn a_patch_has_every_line_that_differs_and_no_other() {
        let patch = contrast("", [b"a\nb\nc\nd", b"a\nB\nc\nnew\nd"]).patch.unwrap();
        assert_eq!(patch, "@@ -2,1 +2,1 @@\n-b\n+B\n@@ -4,0 +4,1 @@\n+new\n");
    }
}
