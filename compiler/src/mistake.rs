//! A finding before it has a file, a line and an excerpt.

use crate::rules::Rule;
use foldhash::HashSet;
use plan::finding::{Finding, SourceText, Span};
use plan::text::short;

pub struct Mistake {
    pub rule: &'static Rule,
    pub span: Span,
    pub message: String,
    pub help: String,
    pub related: Option<(Span, &'static str)>,
    pub case: Option<String>,
}

pub type Mistakes = Vec<Mistake>;

impl Rule {
    pub(crate) fn at(
        &'static self,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Mistake {
        Mistake {
            rule: self,
            span,
            message: message.into(),
            help: help.into(),
            related: None,
            case: None,
        }
    }

    /// A finding about a file or folder as a whole.
    pub(crate) fn in_file(
        &'static self,
        file: &str,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Finding {
        let (file, message, help) = (file.into(), message.into(), help.into());
        Finding {
            rule: self.name,
            severity: self.severity,
            file,
            line: 1,
            column: 1,
            message,
            help,
            excerpt: None,
            related: None,
        }
    }
}

impl Mistake {
    pub fn see(self, span: Span, label: &'static str) -> Self {
        Mistake { related: Some((span, label)), ..self }
    }

    pub fn first_at(self, span: Span) -> Self {
        self.see(span, "first used here")
    }
}

/// In the order of the file. A mistake that an alias or a matrix repeats is reported once.
pub fn locate(mut mistakes: Mistakes, file: &str, text: &str) -> Vec<Finding> {
    if mistakes.is_empty() {
        return Vec::new();
    }
    mistakes.sort_by_key(|mistake| mistake.span.start);
    let source = SourceText::new(text);
    let mut seen = HashSet::default();
    let finding = |mistake: &Mistake| {
        let excerpt = source.excerpt(mistake.span, mistake.span);
        let mut message = mistake.message.clone();
        if let Some(case) = &mistake.case {
            message += &format!(" (case \"{}\")", short(case));
        }
        let mut help = mistake.help.clone();
        let related = mistake.related.map(|(span, label)| (source.excerpt(span, span), label));
        if let Some((other, _)) = &related {
            help += &format!(" (see line {})", other.line);
        }
        Finding {
            line: excerpt.line,
            column: excerpt.column,
            excerpt: Some(excerpt),
            related,
            ..mistake.rule.in_file(file, message, help)
        }
    };
    mistakes
        .iter()
        .filter(|mistake| seen.insert((mistake.rule.name, mistake.span, &mistake.message)))
        .map(finding)
        .collect()
}
