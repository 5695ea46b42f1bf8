//! Holds the reader to the tables of the reference data beside the checkout.

#[path = "../../tests/common/shared.rs"]
mod shared;

use qcrbox_suite_cif::{Document, Kind, Value};
use serde_json::Value as Json;
use shared::{shared, table};
use std::fs;

fn text(value: Value) -> String {
    String::from_utf8_lossy(&value.text()).into_owned()
}

/// A list is one value here, so its source must hold each of the table's members.
fn agrees(read: &str, expected: &Json) -> bool {
    match expected {
        Json::Array(members) => {
            read.contains('[') && members.iter().all(|member| holds(read, member))
        }
        Json::Object(members) => {
            read.contains('{') && members.values().all(|member| holds(read, member))
        }
        text => text == read,
    }
}

fn holds(list: &str, member: &Json) -> bool {
    member.as_str().map_or_else(|| agrees(list, member), |text| list.contains(text))
}

#[test]
fn syntax_cases_are_read_or_refused_at_their_line() {
    let Some(folder) = shared("cif/syntax") else { return };
    for row in table(&folder.join("expected.tsv")) {
        let bytes = fs::read(folder.join(&row["file"])).unwrap();
        match Document::parse(&bytes) {
            Ok(_) => assert_eq!(row["ours"], "read", "{row:?}"),
            Err(error) => {
                assert_eq!(row["ours"], "refuse", "{row:?}: {error}");
                let (first, last) =
                    row["line"].split_once('-').unwrap_or((&row["line"], &row["line"]));
                assert!(
                    (first.parse().unwrap()..=last.parse().unwrap()).contains(&error.line),
                    "{row:?}: {error}"
                );
            }
        }
    }
}

#[test]
fn syntax_cases_have_their_values() {
    let Some(folder) = shared("cif/syntax") else { return };
    let entries: Vec<Json> =
        serde_json::from_slice(&fs::read(folder.join("values.json")).unwrap()).unwrap();
    for entry in entries {
        let bytes = fs::read(folder.join(entry["file"].as_str().unwrap())).unwrap();
        let document = Document::parse(&bytes).unwrap();
        let block = document.block(entry["block"].as_str().unwrap()).unwrap();
        let read: Vec<_> =
            block.column(entry["name"].as_str().unwrap()).unwrap().values().map(text).collect();
        let expected = entry["values"].as_array().unwrap();
        assert_eq!(read.len(), expected.len(), "{entry}");
        assert!(
            read.iter().zip(expected).all(|(read, expected)| agrees(read, expected)),
            "{entry}: {read:?}"
        );
    }
}

#[test]
fn real_files_answer_their_probes() {
    let Some(folder) = shared("cif/real") else { return };
    let mut probed = 0;
    for path in fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()) {
        let Some(file) = path.to_str().unwrap().strip_suffix(".values.json") else { continue };
        let expected: Json = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        let bytes = fs::read(file).unwrap();
        let document = Document::parse(&bytes).unwrap();
        assert_eq!(
            Json::from_iter(document.blocks().iter().map(|block| block.name())),
            expected["blocks"]
        );
        for probe in expected["probes"].as_array().unwrap() {
            let field = |key: &str| probe[key].as_str().unwrap();
            let column = document.block(field("block")).unwrap().column(field("name")).unwrap();
            assert_eq!(column.rows() as u64, probe["rows"].as_u64().unwrap_or(1), "{probe}");
            let value = column.value(probe["row"].as_u64().unwrap_or(0) as usize);
            let read = text(value);
            let kind = match value.kind() {
                Kind::Bare if read == "?" => "unknown",
                Kind::Bare if read == "." => "inapplicable",
                Kind::Bare => "bare",
                Kind::Quoted => "quoted",
                Kind::TextField => "text_field",
                Kind::List => "list",
            };
            assert_eq!(kind, field("kind"), "{probe}");
            match probe.get("text").or(probe.get("list")) {
                Some(whole) => assert!(agrees(&read, whole), "{probe}: {read}"),
                None => {
                    assert_eq!(probe["chars"], read.chars().count());
                    assert!(
                        read.starts_with(field("starts")) && read.ends_with(field("ends")),
                        "{probe}"
                    );
                }
            }
            probed += 1;
        }
    }
    assert!(probed > 400);
}

#[test]
fn quirks_have_one_reading() {
    let Some(folder) = shared("cif/quirks") else { return };
    for row in table(&folder.join("expected.tsv")) {
        let bytes = fs::read(folder.join(&row["file"])).unwrap();
        let read = Document::parse(&bytes).map_or("refuse".into(), |document| {
            match document.blocks()[0].column(&row["name"]).unwrap() {
                column if column.rows() == 0 => "<no rows>".into(),
                column => text(column.value(row["row"].parse().unwrap_or(0))),
            }
        });
        assert_eq!(read, row["value"].replace("\\n", "\n"), "{row:?}");
    }
}
