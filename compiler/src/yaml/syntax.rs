//! Says what a YAML syntax error means to the person who typed it.

use super::Decoded;
use crate::mistake::Mistake;
use crate::rules::{too_large, yaml_syntax};
use granit_parser::{ErrorKind as K, ScanError};
use plan::finding::Span;

fn character_at(offset: usize) -> Span {
    Span { start: offset as u32, end: offset as u32 + 1 }
}

pub fn bad_encoding(source: &Decoded) -> Option<Mistake> {
    // The parser takes a NUL for the end of the file, which would drop the cases after it.
    let nul = source.text.find('\0');
    let at = nul.or_else(|| source.malformed.then(|| source.text.find('\u{FFFD}').unwrap_or(0)))?;
    Some(yaml_syntax::RULE.at(character_at(at), "this file is not UTF-8 text", "save it as UTF-8"))
}

pub fn too_deep(span: Span) -> Mistake {
    let message = format!("this is nested more than {} deep", plan::limits::YAML_DEPTH);
    too_large::RULE.at(
        span,
        message,
        "check the brackets and the indentation; a suite needs fewer than 10 levels",
    )
}

pub fn explain(error: &ScanError, text: &str) -> Mistake {
    let by_character =
        || text.char_indices().nth(error.marker().index()).map_or(text.len(), |(at, _)| at);
    let at = text.floor_char_boundary(error.marker().byte_offset().unwrap_or_else(by_character));
    // A tab that indents the next line is reported at the value before it.
    let next_line = text[at..].find('\n').map_or(text.len(), |end| at + end + 1);
    let has_tab = |start: usize| text[start..].trim_start_matches(' ').starts_with('\t');
    let own_line = text[..at].rfind('\n').map_or(0, |end| end + 1);
    let at = if !has_tab(own_line) && has_tab(next_line) { next_line } else { at };
    let line =
        text[text[..at].rfind('\n').map_or(0, |end| end + 1)..].lines().next().unwrap_or_default();
    // It turns its line into part of a value, so the error shows on a later one.
    let stands_for_space = |&(found, _): &(usize, &str)| {
        text[..found].trim_end_matches(' ').ends_with(['\n', ':', '-'])
    };
    if let Some((found, _)) = text[..at].match_indices('\u{A0}').find(stands_for_space) {
        return yaml_syntax::RULE.at(character_at(found), NO_BREAK.0, NO_BREAK.1);
    }
    let indent = &line[..line.len() - line.trim_start().len()];
    let (message, help) = match error.kind() {
        K::RecursionLimitExceeded => return too_deep(character_at(at)),
        _ if indent.contains('\t') => TAB,
        K::TabNotAllowed
        | K::TabInBlockIndentation
        | K::TabAtBlockScalarStart
        | K::TabInIndentation
        | K::TabInPlainScalar => TAB,
        _ if line.contains('\u{A0}') => NO_BREAK,
        _ if line.contains(['“', '”', '‘', '’']) => (
            "this line has curly quotes, which YAML does not read as quotes",
            "use straight quotes: \" or '",
        ),
        _ if ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|marker| line.starts_with(marker)) => {
            ("this is a merge conflict marker", "resolve the conflict")
        }
        K::UnknownAnchor | K::MissingAnchorOrAliasName => (
            "this alias has no anchor before it",
            "define `&name` above its first `*name`, or put text that starts with `*` or `&` in quotes",
        ),
        K::UnclosedQuotedScalar
        | K::DocumentIndicatorInQuotedScalar
        | K::InvalidQuotedScalarIndent => {
            ("a quote is not closed", "add the closing quote at the end of the value")
        }
        K::InvalidTrailingSingleQuotedScalar | K::InvalidTrailingDoubleQuotedScalar => (
            "there is more text after the closing quote",
            "put the whole value in one pair of quotes, and check that earlier quotes are closed",
        ),
        K::UnknownQuotedScalarEscape
        | K::InvalidQuotedScalarHexEscape
        | K::InvalidUnicodeEscape => (
            "a backslash in double quotes starts an escape",
            "use single quotes for paths and patterns, or double the backslash",
        ),
        K::ExpectedFlowMappingSeparator
        | K::ExpectedFlowSequenceSeparator
        | K::ExpectedNodeContent
            if line.contains("${{") =>
        {
            ("`${{ }}` needs quotes inside brackets or braces", "write \"${{ ... }}\"")
        }
        K::UnclosedFlowCollection { .. }
        | K::MismatchedFlowCollectionEnd { .. }
        | K::MisplacedFlowCollectionEnd
        | K::UnexpectedEofFlowMapping
        | K::UnexpectedEofFlowSequence
        | K::UnexpectedEofImplicitFlowMapping
        | K::ExpectedFlowMappingSeparator
        | K::ExpectedFlowSequenceSeparator
        | K::BlockEntryInFlowCollection
        | K::InvalidFlowScalarIndent => (
            "the brackets or braces here do not match up",
            "close each `[` and `{`, put commas between entries, and quote values that hold any of these",
        ),
        K::MappingValueNotAllowed | K::InvalidColonPlacement => (
            "a `:` cannot start a value here",
            "put a value that holds `: ` in quotes; if this is a key, line it up with its neighbours and check that the key above has its `: `",
        ),
        K::SimpleKeyExpected | K::InvalidSimpleKey | K::InvalidMappingValueWhitespace => {
            ("a key here lacks its colon", "write `key: value`, with a space after the colon")
        }
        K::UnexpectedCharacter { .. } => {
            ("a value cannot start with this character", "put the value in quotes")
        }
        K::InvalidBlockScalarHeader => (
            "`|` and `>` start a block of text on the next line",
            "move the text down and indent it, or put the value in quotes",
        ),
        _ => (
            "this line does not fit the lines above it",
            "line up the keys of one entry under each other, and start each list entry with `- `",
        ),
    };
    yaml_syntax::RULE.at(character_at(at), message, help)
}

const NO_BREAK: (&str, &str) = (
    "this line has a no-break space, which YAML does not read as a space",
    "type its spaces again",
);
const TAB: (&str, &str) =
    ("this line is indented with a tab, which YAML forbids", "indent with spaces");
