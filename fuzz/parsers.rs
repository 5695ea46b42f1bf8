//! One target for all the parsers that we wrote, so that it is built once. `PARSER` picks one.

#![no_main]

use plan::file::{Plan, Spool};
use std::sync::LazyLock;

static PARSER: LazyLock<String> = LazyLock::new(|| std::env::var("PARSER").expect("set PARSER"));
static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| match PARSER.as_str() {
    "cif" => cif(bytes),
    "suite" => suite(bytes),
    "plan" => plan(bytes),
    "record" => drop(executor::reuse::is_entry(bytes)),
    "settings" => {
        let parsed = compiler::sbml::settings::parse(&String::from_utf8_lossy(bytes), "settings");
        parsed.err().into_iter().flatten().for_each(|finding| drop(finding.render()));
    }
    other => panic!("there is no parser {other}"),
});

fn cif(bytes: &[u8]) {
    let Ok(document) = cif::Document::parse(bytes) else { return };
    for column in document.blocks().iter().flat_map(cif::Block::columns) {
        for (row, value) in column.values().enumerate().take(20) {
            value.number().map(|number| (number.exact(), number.uncertainty()));
            if let Ok(text) = str::from_utf8(&value.text()) {
                let found = cif::find_rows(&[column], &[vec![cif::Wanted::new(text, false)]]);
                assert!(found[0].contains(&row));
            }
        }
    }
}

/// The YAML tree, and every rule on top of it.
fn suite(bytes: &[u8]) {
    // A pattern such as `/**` would have it walk the whole machine.
    if bytes.windows(2).any(|pair| pair == b"**") {
        return;
    }
    let path = FOLDER.path().join("suite.yaml");
    std::fs::write(&path, bytes).unwrap();
    if let Ok(compiled) =
        compiler::compile(&compiler::Options { paths: vec![path], ..Default::default() }, None)
    {
        compiled.findings.iter().for_each(|finding| drop(finding.render()));
    }
}

/// The bytes as a plan, and as a suite's body in a plan whose checksums are right.
fn plan(bytes: &[u8]) {
    let path = FOLDER.path().join("plan.bin");
    std::fs::write(&path, bytes).unwrap();
    let (spool, body) = (Spool::default(), plan::Digest::of(bytes));
    spool.put(body, bytes).unwrap();
    let decoded: plan::Body = plan::format::v2::decode(bytes).unwrap_or_default();
    let systems = decoded.actions.into_iter().map(|action| action.system).collect();
    let suite = plan::Suite {
        repository_path: None,
        path: String::new(),
        case_names: vec![String::new(); decoded.cases.len()],
        systems,
        body,
        source: None,
    };
    for plan in Plan::open(&path).into_iter().chain(Plan::write(vec![suite], spool, None)) {
        let cases = plan::Contents::of(&plan).map(|contents| contents.cases).unwrap_or_default();
        let checks = cases.iter().filter_map(plan::Case::run).flat_map(|run| &run.checks);
        checks.for_each(|check| drop(executor::check::describe(&check.assertion)));
    }
}
