//! A few lines of a source file with one part marked. Findings and failed checks both show these.

use crate::text::{CI_COMMAND, is_unprintable, printable};
use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// Bytes of a source file.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn to(self, other: Span) -> Span {
        Span { start: self.start, end: other.end.max(self.end) }
    }
}

/// How far an excerpt reaches to either side of the marked part.
const CONTEXT_BYTES: usize = 600;

pub struct SourceText<'a> {
    text: Cow<'a, str>,
    line_starts: Vec<usize>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Excerpt {
    /// Where the marked part starts in the file, counted from 1.
    pub line: usize,
    pub column: usize,
    pub first_line: usize,
    pub text: String,
    /// Bytes of `text`.
    pub marked: Span,
}

impl<'a> SourceText<'a> {
    pub fn new(text: impl Into<Cow<'a, str>>) -> Self {
        let text = text.into();
        let after_breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        SourceText { line_starts: [0].into_iter().chain(after_breaks).collect(), text }
    }

    fn line_of(&self, offset: u32) -> usize {
        self.line_starts.partition_point(|&start| start <= offset as usize)
    }

    /// Marks the first line of `marked`, among the lines of `around` that are near it.
    pub fn excerpt(&self, marked: Span, around: Span) -> Excerpt {
        let text = &*self.text;
        let line_start = |offset: u32| self.line_starts[self.line_of(offset) - 1];
        let line_end = |offset: u32| {
            self.line_starts.get(self.line_of(offset)).map_or(text.len(), |next| next - 1)
        };
        let clamp = |offset: usize| text.floor_char_boundary(offset);
        let around = if (around.start..around.end).contains(&marked.start) {
            around
        } else {
            Span { end: marked.start, ..marked }
        };

        let start = clamp(marked.start as usize);
        let end =
            clamp((marked.end as usize).min(line_end(marked.start)).min(start + CONTEXT_BYTES))
                .max(start);
        let from = clamp(line_start(around.start).max(start.saturating_sub(CONTEXT_BYTES)));
        let to = clamp(
            line_end(around.end.saturating_sub(1).max(marked.start)).min(end + CONTEXT_BYTES),
        )
        .max(end);
        let shown = |part: &str| {
            part.replace(|c| c != '\n' && c != '\t' && is_unprintable(c), "\u{FFFD}")
                .replace(CI_COMMAND, "#＃[")
        };
        let (before, part) = (shown(&text[from..start]), shown(&text[start..end]));
        Excerpt {
            line: self.line_of(marked.start),
            column: 1 + text[line_start(marked.start)..start].chars().count(),
            first_line: self.line_of(from as u32),
            marked: Span { start: before.len() as u32, end: (before.len() + part.len()) as u32 },
            text: before + &part + &shown(&text[end..to]),
        }
    }
}

impl Excerpt {
    pub(super) fn marked_characters(&self) -> usize {
        self.text
            .get(self.marked.start as usize..self.marked.end as usize)
            .map_or(0, |part| part.chars().count())
    }

    pub(super) fn snippet<'a>(
        &'a self,
        path: &'a str,
        label: Option<&'a str>,
    ) -> Snippet<'a, Annotation<'a>> {
        // An excerpt can come from a report file, so its span is not taken on trust.
        let clamp = |offset: u32| self.text.floor_char_boundary(offset as usize);
        let span = clamp(self.marked.start)..clamp(self.marked.end.max(self.marked.start));
        let kind = if label.is_some() { AnnotationKind::Context } else { AnnotationKind::Primary };
        let snippet =
            Snippet::source(&self.text).line_start(self.first_line).path(path).fold(false);
        snippet.annotation(kind.span(span).label(label))
    }

    /// The file, line and column, and then the lines. With terminal colours.
    pub fn render(&self, path: &str) -> String {
        let path = printable(path);
        Renderer::styled()
            .render(&[Group::with_level(Level::ERROR).element(self.snippet(&path, None))])
    }
}
