//! Reads `NNNNN-settings.txt`. Nothing in it is read as 0 for being malformed.

use super::fields;
use crate::mistake::{Mistakes, locate};
use crate::rules::sbml_case::RULE;
use crate::yaml::Text;
use plan::finding::{Finding, Span};
use plan::text::nearest;
use plan::{Literal, SbmlMethod};

const KEYS: [&str; 11] = [
    "start",
    "duration",
    "steps",
    "variables",
    "absolute",
    "relative",
    "amount",
    "concentration",
    "output",
    "meanRange",
    "sdRange",
];

pub struct Settings {
    /// The columns of the output after its time.
    pub columns: Vec<String>,
    pub method: SbmlMethod,
}

pub fn parse(text: &str, file: &str) -> Result<Settings, Vec<Finding>> {
    let mut reader = Reader { values: Vec::new(), found: Mistakes::new() };
    for (key, value) in fields::lines(text) {
        reader.line(key, value);
    }
    let settings = reader.settings();
    settings.filter(|_| reader.found.is_empty()).ok_or_else(|| locate(reader.found, file, text))
}

struct Reader<'a> {
    /// A value of `None` has been reported.
    values: Vec<(&'static str, Span, Option<Text<'a>>)>,
    found: Mistakes,
}

impl<'a> Reader<'a> {
    fn line(&mut self, key: Text<'a>, value: Option<Text<'a>>) {
        let word = key.text.split([' ', '=']).next().unwrap_or_default();
        let known = KEYS.into_iter().find(|name| *name == word).or_else(|| nearest(word, KEYS));
        let first =
            self.values.iter().find(|(name, ..)| Some(*name) == known).map(|(_, span, _)| *span);
        let mistake = match (known, value, first) {
            (_, None, _) => {
                Some(RULE.at(key.span, format!("`{key}` is not a setting"), "write `key: value`"))
            }
            (Some(name), _, Some(first)) if name.eq_ignore_ascii_case(key.text) => Some(
                RULE.at(key.span, format!("`{name}` is set twice"), "remove one of them")
                    .first_at(first),
            ),
            (Some(name), ..) if name.eq_ignore_ascii_case(key.text) => None,
            _ => Some(RULE.at(
                key.span,
                format!("unknown setting `{key}`"),
                plan::text::suggestion(key.text, KEYS, "use"),
            )),
        };
        if let (Some(name), None) = (known, first) {
            self.values.push((name, key.span, value.filter(|_| mistake.is_none())));
        }
        self.found.extend(mistake);
    }

    fn settings(&mut self) -> Option<Settings> {
        let is_stochastic =
            self.is_set("output") || self.is_set("meanRange") || self.is_set("sdRange");
        let has_time =
            is_stochastic || ["start", "duration", "steps"].iter().any(|key| self.is_set(key));
        if has_time {
            self.read("start", "a number", Literal::float);
            self.read("duration", "a number above 0", |text| {
                Literal::float(text).filter(|duration| *duration > 0.0)
            });
            self.read("steps", "a whole number above 0", |text| {
                text.parse().ok().filter(|steps: &u32| *steps > 0)
            });
        }
        let mut names = |key| {
            self.read(key, "a list of names", |text| {
                Some(fields::list(text).map(String::from).collect::<Vec<_>>())
                    .filter(|names| !names.is_empty())
            })
        };
        let variables = names("variables");
        if is_stochastic {
            let columns = names("output");
            let mut range = |key| self.read(key, "a range such as `(-3, 3)`", range);
            let (mean_range, sd_range) = (range("meanRange"), range("sdRange"));
            return Some(Settings {
                columns: columns?,
                method: SbmlMethod::Stochastic { mean_range: mean_range?, sd_range: sd_range? },
            });
        }
        let mut tolerance = |key| {
            self.read(key, "a number that is not negative", |text| {
                Literal::float(text).filter(|tolerance| *tolerance >= 0.0)
            })
        };
        let (absolute, relative) = (tolerance("absolute"), tolerance("relative"));
        let (absolute, relative) = (absolute?, relative?);
        let method = if has_time {
            SbmlMethod::TimeCourse { absolute, relative }
        } else {
            SbmlMethod::FluxBalance { absolute, relative }
        };
        Some(Settings { columns: variables?, method })
    }

    fn is_set(&self, key: &str) -> bool {
        self.values.iter().any(|(name, _, value)| {
            *name == key && value.is_none_or(|value| !value.text.is_empty())
        })
    }

    fn read<T>(&mut self, key: &str, wanted: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
        let Some(&(_, key_span, value)) = self.values.iter().find(|(name, ..)| *name == key) else {
            self.found.push(RULE.at(
                Span::default(),
                format!("the setting `{key}` is missing"),
                format!("add `{key}:` with {wanted}"),
            ));
            return None;
        };
        let value = value?;
        let parsed = parse(value.text);
        if parsed.is_none() {
            let pointed = value.text.replacen(',', ".", 1);
            let help = if parse(&pointed).is_some() {
                format!("write `{pointed}`, without a decimal comma")
            } else {
                format!("write {wanted}")
            };
            self.found.push(match value.text {
                "" => RULE.at(key_span, format!("`{key}` is blank"), help),
                _ => RULE.at(value.span, format!("`{key}` cannot be `{value}`"), help),
            });
        }
        parsed
    }
}

fn range(text: &str) -> Option<(f64, f64)> {
    let (low, high) = text.strip_prefix('(')?.strip_suffix(')')?.split_once(',')?;
    Literal::float(low.trim()).zip(Literal::float(high.trim())).filter(|(low, high)| low < high)
}
