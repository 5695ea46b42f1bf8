//! Seeded properties of the reader: what is written is read back, and nothing panics.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use qcrbox_suite_cif::{Document, Fault, Number, Wanted, find_rows};

/// A value as written, and the text that it stands for.
fn cell() -> impl Strategy<Value = (String, String)> {
    let bare = "[0-9a-ce-fA-C.+-][0-9a-z_'\"#;$\\[.()-]{0,9}|[0-3](\\.0{0,2})?|1_555|loop_x|x{70}";
    prop_oneof![
        6 => bare.prop_map(|text| (text.clone(), text)),
        1 => "[a-z _#;\"]{0,70}".prop_map(|text| (format!("'{text}'"), text)),
        1 => "[a-z _#']{0,9}(\n[a-z_ #]{0,9}){0,3}".prop_map(|text| (format!("\n;{text}\n;"), text)),
    ]
}

fn blank() -> impl Strategy<Value = &'static str> {
    prop::sample::select(&[" ", " ", "   ", "\n", "\t", "\r\n", " # _loop 'x\n"][..])
}

const DECIMAL: &str = "[+-]?(0{0,2}[0-2]{1,3}(\\.[0-2]{0,3})?|\\.[0-2]{1,3})([eE][+-]?[0-3])?";

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn loops_are_read_back_and_searched(cells in prop::collection::vec((cell(), blank()), 3..1500)) {
        let cells = &cells[..cells.len() / 3 * 3];
        let body: String = cells.iter().flat_map(|((written, _), blank)| [written.as_str(), blank]).collect();
        let file = format!("data_x\nloop_ _a _b _c\n{body}\n_after 1");
        let document = Document::parse(file.as_bytes()).unwrap();
        let columns: Vec<_> = document.blocks()[0].columns().collect();
        for (position, column) in columns[..3].iter().enumerate() {
            let written: Vec<_> = cells.iter().skip(position).step_by(3).map(|((_, text), _)| text.as_bytes()).collect();
            prop_assert_eq!(column.values().map(|value| value.text()).collect::<Vec<_>>(), &written[..]);
            let backwards = column.values_at((0..column.rows()).rev().step_by(7));
            prop_assert!(backwards.map(|value| value.text()).eq(written.iter().copied().rev().step_by(7)));
        }
        let keys = [columns[2], columns[0]];
        let lookups: Vec<_> = cells.chunks(3).take(9).map(|row| vec![Wanted::new(&row[2].0.1, false), Wanted::new(&row[0].0.1, false)]).collect();
        for (lookup, found) in lookups.iter().zip(find_rows(&keys, &lookups)) {
            let rows = keys[0].values().zip(keys[1].values()).enumerate();
            let one_by_one: Vec<_> = rows.filter(|(_, (c, a))| lookup[0].matches(c) && lookup[1].matches(a)).map(|(row, _)| row).collect();
            prop_assert!(!found.is_empty());
            prop_assert_eq!(found, one_by_one);
        }
    }

    #[test]
    fn numbers_order_and_hash_as_exact_decimals(texts in prop::collection::vec(DECIMAL, 60)) {
        let numbers: Vec<_> = texts.iter().map(|text| Number::parse_plain(text).unwrap()).collect();
        let file = format!("data_x loop_ _n {}", texts.join(" "));
        let document = Document::parse(file.as_bytes()).unwrap();
        let column = document.blocks()[0].column("_n").unwrap();
        let found = &find_rows(&[column], &[vec![Wanted::new(&texts[0], false)]])[0];
        for (row, number) in numbers.iter().enumerate() {
            prop_assert_eq!(numbers[0].cmp(number), numbers[0].exact().cmp(&number.exact()));
            prop_assert_eq!(found.contains(&row), numbers[0] == *number);
        }
    }

    #[test]
    fn whatever_is_accepted_can_be_read(text in "(#\\\\#CIF_2.0\n)?data_a (loop_ |_[a-z]{2} |[ \n;'\"\\[\\]{}:#\\\\]|1 |'k':){0,40}") {
        match Document::parse(text.as_bytes()) {
            Ok(document) => for column in document.blocks()[0].columns() {
                prop_assert_eq!(column.values().map(|value| value.text()).filter(|read| read.len() < text.len()).count(), column.rows());
            },
            Err(error) => prop_assert!(error.line <= text.lines().count() + 1),
        }
    }
}

#[test]
fn uncertainties_count_in_units_of_the_last_digit() {
    for (text, uncertainty) in [("10.234(3)", "0.003"), ("120(15)", "15"), ("1.25e+03(2)", "20")] {
        assert_eq!(Number::parse(text.as_bytes()).unwrap().uncertainty(), uncertainty.parse().ok());
    }
    assert_eq!(Number::parse(b"1.5").unwrap().uncertainty(), None);
    for text in ["nan", "inf", "1_555", ".", "-", "1e", "1()", "1(2", "1,5", ""] {
        assert!(Number::parse(text.as_bytes()).is_none(), "{text}");
    }
}

#[test]
fn limits_are_refusals() {
    assert!(Number::parse(b"1e999999999").unwrap().exact().is_none());
    let deep = format!("#\\#CIF_2.0\ndata_a _x {}", "[".repeat(1_000_000));
    assert_eq!(Document::parse(deep.as_bytes()).err().unwrap().fault, Fault::TooDeep(200));
}

#[test]
fn a_long_loop_is_searched_in_parts() {
    let rows: String = (0..200_000).map(|row| format!("{} {row}\n", row % 70_000)).collect();
    let file = format!("data_a loop_ _key _row\n{rows}");
    let document = Document::parse(file.as_bytes()).unwrap();
    let key = document.blocks()[0].column("_KEY").unwrap();
    assert_eq!(find_rows(&[key], &[vec![Wanted::new("5.0", false)]]), [[5, 70_005, 140_005]]);
}
