//! `json_value`.

use super::evidence::{Answer, Files};
use super::relative::{self, cannot};
use super::tester::{self, Tester};
use super::unique_keys::UniqueKeys;
use super::wording::shown;
use crate::outcome::Failure;
use cif::Value;
use plan::text::{short, suggestion};
use plan::{Borrowed, Expectation, JsonCheck, Literal, Test};
use serde_json::Value as Json;

/// Its tree takes many times that.
const MOST_BYTES: usize = 64 << 20;

pub(super) fn describe(JsonCheck { output, pointer, expectation }: &JsonCheck) -> String {
    format!(
        "{pointer} in {output} {}",
        expectation.as_ref().map_or("is missing".into(), relative::describe)
    )
}

pub(super) fn check(
    JsonCheck { output, pointer, expectation }: &JsonCheck,
    files: &Files,
) -> Answer {
    let document = parse(files.output(Some(output))?)?;
    let Some(expectation) = expectation else {
        // A slip further up would make anything seem to be missing.
        let (parent, key) = pointer.rsplit_once('/').unwrap_or_default();
        let parent = find(&document, parent)?;
        if !(parent.is_object() || parent.is_array() && key.parse::<usize>().is_ok()) {
            let found = short(&parent.to_string()).into_owned();
            return Err(Failure::new(format!("what could hold it is {found}")).into());
        }
        return match document.pointer(pointer) {
            Some(value) => Err(Failure::new("the output has it")
                .comparing("no such value", short(&value.to_string()))
                .into()),
            None => Ok(Default::default()),
        };
    };
    let lend = |other: &Borrowed| {
        let found = parse(&files.reference(&other.from)?)
            .and_then(|document| Ok(literal(find(&document, pointer)?)));
        found.map_err(|failure| cannot(other, failure.reason))
    };
    let (found, test) =
        (literal(find(&document, pointer)?), relative::test_of(expectation, &lend)?);
    let value = if found.quoted {
        Value::quoted(found.text.as_bytes())
    } else {
        Value::bare(found.text.as_bytes())
    };
    let test = with_json_booleans(test.into_owned());
    let Err(miss) = Tester::new(&test).test(&value, None) else { return Ok(shown(&value).into()) };
    let failure = tester::explain(&test, &value, miss).into();
    Err(match expectation {
        Expectation::Given(_) => failure,
        Expectation::Relative(_) => relative::with_values(failure, &test),
    })
}

fn parse(bytes: &[u8]) -> Result<Json, Box<Failure>> {
    if bytes.len() > MOST_BYTES {
        return Err(Failure::new(format!(
            "the JSON is past the limit of {} MiB",
            MOST_BYTES >> 20
        )));
    }
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let document = serde_json::from_str(&text).map_err(|fault| {
        let help = (memchr::memmem::find(bytes, b"NaN")
            .or(memchr::memmem::find(bytes, b"Infinity")))
        .map(|_| "it holds NaN or Infinity, which Python writes and JSON does not have".into());
        Failure::new(format!("the file is not valid JSON: {fault}")).help(help)
    })?;
    serde_json::from_str::<UniqueKeys>(&text)
        .map_err(|fault| Failure::new(format!("the JSON is ambiguous: {fault}")))?;
    Ok(document)
}

fn find<'j>(document: &'j Json, pointer: &str) -> Result<&'j Json, Box<Failure>> {
    document.pointer(pointer).ok_or_else(|| {
        let mut ends = pointer.rmatch_indices('/').map(|(end, _)| end);
        let help = ends.find_map(|end| {
            let key = pointer[end + 1..].split('/').next()?;
            Some(match document.pointer(&pointer[..end])? {
                Json::Object(entries) => {
                    suggestion(key, entries.keys().map(String::as_str), "it has")
                }
                Json::Array(items) => {
                    format!("the list there has {} values, counted from 0", items.len())
                }
                other => format!("{} is {}", &pointer[..end], short(&other.to_string())),
            })
        });
        Failure::new(format!("there is no {pointer}")).help(help)
    })
}

/// YAML also writes `True` and `TRUE`.
fn with_json_booleans(mut test: Test) -> Test {
    if let Test::Match(Literal { text, quoted: false })
    | Test::NonMatch(Literal { text, quoted: false }) = &mut test
        && let Some(flag) = Literal::strict_bool(text)
    {
        *text = flag.to_string();
    }
    test
}

/// `null` is what `?` is in a CIF.
fn literal(value: &Json) -> Literal {
    match value {
        Json::Null => Literal { text: "?".into(), quoted: false },
        Json::String(text) => Literal { text: text.clone(), quoted: true },
        Json::Bool(_) | Json::Number(_) => Literal { text: value.to_string(), quoted: false },
        Json::Array(_) | Json::Object(_) => Literal { text: value.to_string(), quoted: true },
    }
}
