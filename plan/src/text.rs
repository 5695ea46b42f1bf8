//! Wording that findings and reports share.

use std::borrow::Cow;

/// Control characters, and those that reorder text or end a line without being seen.
pub fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FFFE}' | '\u{FFFF}')
}

/// GitHub's runner obeys this anywhere in a line.
pub const CI_COMMAND: &str = "##[";

/// Spells out whatever a terminal or a CI runner would act on, line ends included.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable)
        && !text.contains(CI_COMMAND)
        && !text.trim_start().starts_with("::")
    {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_unprintable(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    if shown.trim_start().starts_with("::") {
        shown = shown.replacen("::", "\\::", 1);
    }
    shown.replace(CI_COMMAND, "##\\[").into()
}

/// Like [`printable`], for text of several lines.
pub fn printable_lines(text: &str) -> String {
    text.lines()
        .map(|line| printable(&line.replace('\t', "    ")).into_owned())
        .collect::<Vec<_>>()
        .join("\n")
}

/// A user's text, cut to a length that suits a message.
pub fn short(text: &str) -> Cow<'_, str> {
    cut(text, 120)
}

pub fn cut(text: &str, characters: usize) -> Cow<'_, str> {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// "1 case", "2 cases".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "`a`, `b` or `c`", cut short if there are very many.
pub fn one_of<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let words: Vec<_> =
        words.into_iter().take(25).map(|word| format!("`{}`", short(word))).collect();
    match words.split_last() {
        None => "nothing".into(),
        Some((only, [])) => only.clone(),
        Some((_, rest)) if rest.len() == 24 => format!("{} and more", rest.join(", ")),
        Some((last, rest)) => format!("{} or {last}", rest.join(", ")),
    }
}

/// The candidate that a word is most likely a slip for. Letter case and separators hardly count.
pub fn nearest<T: AsRef<str>>(word: &str, candidates: impl IntoIterator<Item = T>) -> Option<T> {
    let squeeze = |text: &str| -> String {
        text.chars()
            .filter(|c| !matches!(c, '_' | '.' | '-') && !c.is_whitespace())
            .flat_map(char::to_lowercase)
            .collect()
    };
    let word = squeeze(word);
    if word.len() > 200 {
        return None;
    }
    let mut allowed = (word.chars().count() / 3).clamp(1, 3);
    let mut best = None;
    for candidate in candidates {
        let squeezed = squeeze(candidate.as_ref());
        if squeezed.len().abs_diff(word.len()) <= allowed && !are_opposites(&word, &squeezed) {
            match strsim::osa_distance(&word, &squeezed) {
                0 => return Some(candidate),
                distance if distance <= allowed => {
                    (best, allowed) = (Some(candidate), distance - 1)
                }
                _ => {}
            }
        }
    }
    best
}

/// Whether one reads as the other with a "not", or as the other end of a range.
fn are_opposites(one: &str, other: &str) -> bool {
    let negates = |word: &str, plain: &str| {
        let mut rests = ["not", "non", "no", "un", "dis", "!"]
            .iter()
            .filter_map(|not| word.strip_prefix(not))
            .chain(word.strip_suffix("not"));
        let is_negated = ["no", "un", "dis"].iter().any(|not| plain.starts_with(not));
        !is_negated
            && rests
                .any(|rest| strsim::osa_distance(rest, plain) < strsim::osa_distance(word, plain))
    };
    let swaps = |[low, high]: [&str; 2]| {
        let side = |word: &str| (word.contains(low), word.contains(high));
        matches!(
            [side(one), side(other)],
            [(true, false), (false, true)] | [(false, true), (true, false)]
        )
    };
    negates(one, other)
        || negates(other, one)
        || [["min", "max"], ["least", "most"], ["include", "exclude"]].into_iter().any(swaps)
}

/// "did you mean `x`?", or else all the choices after `lead`.
pub fn suggestion<'a>(
    word: &str,
    choices: impl IntoIterator<Item = &'a str> + Clone,
    lead: &str,
) -> String {
    match nearest(word, choices.clone()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("{lead} {}", one_of(choices)),
    }
}

/// A pattern, compiled the one way that the validator and the checker both use.
pub fn regex(pattern: &str) -> Option<regex::bytes::Regex> {
    use std::cell::RefCell;
    // A matrix repeats one pattern thousands of times, and compiling costs far more than matching.
    thread_local!(static COMPILED: RefCell<foldhash::HashMap<String, Option<regex::bytes::Regex>>> = RefCell::default());
    COMPILED.with_borrow_mut(|compiled| {
        if compiled.len() > 256 {
            compiled.clear();
        }
        compiled
            .entry(pattern.into())
            .or_insert_with(|| regex::bytes::Regex::new(pattern).ok())
            .clone()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suggestion_mends_a_slip_and_never_inverts_the_meaning() {
        let words = [
            "contain",
            "match",
            "non-match",
            "successful",
            "max_value",
            "at_most",
            "allow_unknown",
        ];
        for (slip, meant) in
            [("contains", "contain"), ("not-match", "non-match"), ("mx_value", "max_value")]
        {
            assert_eq!(nearest(slip, words), Some(meant));
        }
        for opposite in [
            "not_contain",
            "contain_not",
            "!contain",
            "unsuccessful",
            "min_value",
            "disallow_unknown",
        ] {
            assert_eq!(nearest(opposite, words), None, "{opposite}");
        }
    }
}
