//! The JSON Schema of a suite, made from the table that the validator reads.

use crate::format::keys::EXTENSION_PREFIX;
use crate::format::{Key, Kind, Shape};
use crate::parse::grammar::SUITE;
use serde_json::{Map, Value, json};

const EXPRESSION: &str = r"\$\{\{.*\}\}";
/// YAML 1.1 readers take `1e-3` for text.
const DECIMAL: &str = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$";
const MEASUREMENT: &str = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\(\d+\)$";

pub fn schema() -> String {
    let mut schema = object(&SUITE, &[]);
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "QCrBox test suite".into();
    schema["patternProperties"] = json!({ format!("^{EXTENSION_PREFIX}"): {} });
    format!("{schema:#}\n")
}

/// `inherited` names the keys of the shapes whose choices led here.
fn object(shape: &'static Shape, inherited: &[&str]) -> Value {
    let mut properties: Map<_, _> =
        shape.own_keys().map(|key| (key.name.into(), property(key))).collect();
    let required: Vec<_> =
        shape.own_keys().filter(|key| key.required).map(|key| key.name).collect();
    match shape.choice() {
        Some((key, variants)) => {
            let known: Vec<_> =
                inherited.iter().copied().chain(shape.own_keys().map(|key| key.name)).collect();
            let branch = |(word, variant): &'static (&str, Shape)| json!({"if": {"properties": {key.name: {"const": word}}, "required": [key.name]}, "then": object(variant, &known)});
            json!({"type": "object", "properties": properties, "required": required, "allOf": variants.iter().map(branch).collect::<Vec<_>>()})
        }
        None => {
            properties.extend(inherited.iter().map(|name| ((*name).into(), true.into())));
            json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
        }
    }
}

fn property(key: &Key) -> Value {
    let mut schema = if key.may_be_blank() {
        json!({"anyOf": [value(&key.kind), {"type": "null"}]})
    } else {
        value(&key.kind)
    };
    schema["description"] = key.doc.into();
    schema
}

fn value(kind: &Kind) -> Value {
    let text = |pattern| json!({"type": "string", "pattern": pattern});
    match kind {
        Kind::Name => json!({"type": ["string", "number", "boolean"], "minLength": 1}),
        Kind::Scalar | Kind::Expectation => json!({"type": ["string", "number", "boolean"]}),
        Kind::Texts => json!({"anyOf": [value(&Kind::Name), value(&Kind::List(&Kind::Name))]}),
        Kind::Bool => {
            json!({"anyOf": [{"type": "boolean"}, {"enum": ["yes", "no", "on", "off"]}, text(EXPRESSION)]})
        }
        Kind::Number | Kind::Bound => {
            json!({"anyOf": [{"type": "number"}, text(DECIMAL), text(EXPRESSION)]})
        }
        Kind::Measurement => json!({"anyOf": [value(&Kind::Number), text(MEASUREMENT)]}),
        Kind::Word(_) | Kind::Choice(_) => {
            json!({"anyOf": [{"enum": kind.words().collect::<Vec<_>>()}, text(EXPRESSION)]})
        }
        Kind::List(item) => json!({"type": "array", "items": value(item)}),
        Kind::NonEmptyList(item) => json!({"type": "array", "items": value(item), "minItems": 1}),
        Kind::Object(shape) => object(shape, &[]),
        Kind::Named(inner) => json!({"type": "object", "additionalProperties": value(inner)}),
        Kind::OrMap(one, other) | Kind::OrList(one, other) => {
            json!({"anyOf": [value(one), value(other)]})
        }
    }
}
