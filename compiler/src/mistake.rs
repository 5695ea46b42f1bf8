//! A finding before it has a file, a line and an excerpt.

use crate::rules::Rule;
use foldhash::{HashMap, HashSet};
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

/// One wrong folder in a matrix is a different missing file for each of its cases.
const SHOWN_PER_PLACE: usize = 10;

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
        let excerpt = source.excerpt(mistake.span, Span::default());
        let mut message = mistake.message.clone();
        if let Some(case) = &mistake.case {
            message += &format!(" (case \"{case}\")");
        }
        let mut help = mistake.help.clone();
        let related =
            mistake.related.map(|(span, label)| (source.excerpt(span, Span::default()), label));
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
    let mut findings: Vec<Finding> = Vec::new();
    // For each rule and place: the last finding that is shown, and how many there are in all.
    let mut tallies: HashMap<_, (usize, usize)> = HashMap::default();
    for mistake in mistakes
        .iter()
        .filter(|mistake| seen.insert((mistake.rule.name, mistake.span, &mistake.message)))
    {
        let (last, total) = tallies.entry((mistake.rule.name, mistake.span)).or_default();
        *total += 1;
        if *total <= SHOWN_PER_PLACE {
            *last = findings.len();
            findings.push(finding(mistake));
        }
    }
    for (last, total) in tallies.into_values().filter(|(_, total)| *total > SHOWN_PER_PLACE) {
        findings[last].message += &format!(", and {} more like it here", total - SHOWN_PER_PLACE);
    }
    findings
}

pub fn name_case(mistakes: &mut Mistakes, name: Option<&str>) {
    for mistake in mistakes {
        mistake.case = name.map(|name| short(name).into_owned());
    }
}
