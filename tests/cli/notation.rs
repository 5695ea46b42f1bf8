//! `notation: any`, and patterns of names and rows.

use crate::common::*;

const OUTPUT: &str = "data_x _cell_length_a 8.400(1) _cell_measurement_temperature 100 _diffrn_ambient_temperature 293
_refine_ls_R_factor_gt 0.031 _shelx_res_checksum 5 _pd_old 7
loop_ _symmetry_equiv_pos_as_xyz x,y,z -x,1/2+y,-z
loop_ _geom_bond_atom_site_label_1 _geom_bond_atom_site_label_2 _geom_bond_distance _geom_bond_site_symmetry_2
C1 H1 0.95 . C1 H2 0.96 1_555 C1 O1 1.4 2_655";

fn project(top: &str, check: &str) -> Project {
    let project = Project::new();
    let case = case(
        "a",
        "read_cif",
        "{name: input_cif, type: external_file, value: out.cif}",
        &format!("{{{check}}}"),
    );
    project
        .write("suites/out.cif", OUTPUT)
        .write("suites/suite.yaml", format!("{top}\n{}", suite("builtin", &[case])));
    project
}

#[test]
fn every_shared_check_comes_out_right_in_any_notation() {
    let Some(root) = shared("faults/checks") else { return };
    for row in table(&root.join("expected.tsv")) {
        let project = Project::new();
        project
            .copy(root.join(&row["folder"]), "suites")
            .shell("sed -i '1i notation: any' suites/*.yaml")
            .exits(0);
        project.start("run").finish().gives(&row["right_with_any_notation"]);
    }
}

#[test]
fn qcrboxs_unified_output_equals_its_input_and_no_other() {
    let Some(outputs) = shared("qcrbox/suites/outputs") else { return };
    let project =
        project("", "result_type: cif_compare, reference: to_unified_cif.input.cif, notation: any");
    project
        .copy(&outputs, "suites")
        .copy(outputs.join("to_unified_cif.cif"), "suites/out.cif")
        .run("run", 0);
    project
        .edit("suites/to_unified_cif.input.cif", "4.633(5)", "4.633(6)")
        .run("run", 1)
        .says("_cell.length_a_su");
}

#[test]
fn values_are_read_through_their_notation_only_on_request() {
    let bond = |lookup: &str, test: &str| {
        let conditions = lookup.split(", ").map(|condition| {
            let (name, value) = condition.split_once('=').unwrap();
            format!("{{row_entry_name: _geom_bond.{name}, row_entry_value: '{value}'}}")
        });
        format!(
            "cif_loop_value, cif_entry_name: _geom_bond.distance, row_lookup: [{}], {test}",
            Vec::from_iter(conditions).join(", ")
        )
    };
    let item =
        |name: &str, test: &str| format!("cif_value, cif_entry_name: {name}, test_type: {test}");
    for (check, code) in [
        (item("_cell.length_a", "match, expected_value: 8.400(1)"), 0),
        (item("_cell.length_a", "match, expected_value: 8.400(2)"), 1),
        (item("_cell.length_a", "non-match, forbidden_value: 8.400(1)"), 1),
        (item("_cell.length_a_su", "match, expected_value: 0.001"), 0),
        (item("_diffrn.ambient_temperature", "match, expected_value: 293"), 0),
        (item("_cell_measurement_temperature", "match, expected_value: 293"), 1),
        (
            bond(
                "atom_site_label_1=H2, atom_site_label_2=C1",
                "test_type: match, expected_value: 0.96",
            ),
            0,
        ),
        (
            bond(
                "atom_site_label_1=C1, site_symmetry_2=2_655",
                "test_type: match, expected_value: 1.4",
            ),
            0,
        ),
        (bond("atom_site_label_1=C1, site_symmetry_2=1-x,1/2+y,-z", "test_type: present"), 0),
        (bond("atom_site_label_1=C1, site_symmetry_2=2_555", "test_type: present"), 1),
        (bond("site_symmetry_2=1_555", "test_type: row_count, expected_value: 2"), 0),
    ] {
        project("notation: any", &format!("result_type: {check}")).run("run", code);
        project("notation: any", &format!("notation: exact, result_type: {check}")).run("run", 1);
    }
}

#[test]
fn a_dictionary_adds_aliases() {
    let check =
        "result_type: cif_value, cif_entry_name: _pd.new, test_type: match, expected_value: 7";
    project("notation: any", check).run("run", 1);
    let project = project("notation: any\ndictionary: pd.dic", check);
    project.write("suites/pd.dic", "data_d _a 1").run("run", 2).says("not a DDLm dictionary");
    project
        .write(
            "suites/pd.dic",
            "data_d save_a _definition.id '_pd.new' _alias.definition_id '_pd_old' save_",
        )
        .run("run", 0);
    assert_eq!(
        project.run("query suites/out.cif _pd.new --dictionary suites/pd.dic", 0).stdout,
        "7\n"
    );
}

#[test]
fn query_has_the_same_switch() {
    let project = project("", "");
    let query = "query suites/out.cif _geom_bond.distance --where _geom_bond.atom_site_label_1=O1";
    project.run(query, 1);
    assert_eq!(project.run(&format!("{query} --notation any"), 0).stdout, "1.4\n");
}

#[test]
fn missing_and_row_lookups_take_patterns() {
    let missing = |pattern| {
        format!("result_type: cif_value, test_type: missing, cif_entry_name: '{pattern}'")
    };
    project("", &missing("_olex2_*")).run("run", 0);
    project("", &missing("_shelx.*")).run("run", 1).says("_shelx_res_checksum");
    let rows = |pattern, most| {
        format!(
            "result_type: cif_loop_value, cif_entry_name: _geom_bond_distance, rows: all, test_type: at_most, max_value: {most},
            row_lookup: [{{row_entry_name: _geom_bond_atom_site_label_2, row_entry_pattern: '{pattern}'}}]"
        )
    };
    project("", &rows("H*", 0.96)).run("run", 0);
    project("", &rows("H?", 0.95)).run("run", 1).says("1 of 2 rows fail");
    project("", &rows("N*", 9.0)).run("run", 1).says("like N*");
}

#[test]
fn names_can_have_tolerances_of_their_own() {
    let compare = |pattern| {
        format!(
            "result_type: cif_compare, reference: ref.cif, allowed_su: 3, tolerances: [{{entries: '{pattern}', allowed_deviation: 0.005}}]"
        )
    };
    for (pattern, from, to, code) in [
        ("_refine_ls_*", "0.031", "0.035", 0),
        ("_refine_ls_*", "0.031", "0.037", 1),
        ("_refine_ls_*", "8.400(1)", "8.404(1)", 1),
        ("_refine_sl_*", "0.031", "0.031", 1),
    ] {
        project("", &compare(pattern))
            .write("suites/ref.cif", OUTPUT.replace(from, to))
            .run("run", code);
    }
}

#[test]
fn a_pattern_covers_an_item_that_our_notation_renames() {
    let any = |check: &str| project("notation: any", check);
    let missing = "result_type: cif_value, test_type: missing, cif_entry_name: _symmetry_*";
    any(missing).run("run", 1).says("operation_xyz");
    let other = OUTPUT.replace("x,y,z -x", "x,y,z x").replace("2_655", "2_555");
    let compare = |keys| any(&format!("result_type: cif_compare, reference: ref.cif, {keys}"));
    compare("entries: [_symmetry_*]").write("suites/ref.cif", OUTPUT).run("run", 0);
    compare("entries: [_symmetry_*]")
        .write("suites/ref.cif", &other)
        .run("run", 1)
        .says("difference");
    compare("ignore: [_symmetry_*, _geom_*]").write("suites/ref.cif", &other).run("run", 0);
}

#[test]
fn ignoring_a_retired_item_hides_no_change_of_its_successor_beside_it() {
    for ignored in ["_cell_measurement_*", "_cell_measurement_temperature"] {
        let check = format!("result_type: cif_compare, reference: ref.cif, ignore: [{ignored}]");
        for (from, code) in [("temperature 100", 0), ("temperature 293", 1)] {
            let reference = OUTPUT.replace(from, "temperature 999");
            project("notation: any", &check).write("suites/ref.cif", reference).run("run", code);
        }
    }
}

#[test]
fn a_bond_counts_once_and_as_in_the_input() {
    let count = |key: &str, pattern: &str, expected: &str| {
        format!(
            "result_type: cif_loop_value, cif_entry_name: _geom_bond_distance, test_type: row_count,
            expected_value: {expected}, row_lookup: [{{row_entry_name: _geom_bond_{key}, row_entry_pattern: '{pattern}'}}]"
        )
    };
    project("notation: any", &count("atom_site_label_1", "*1", "3")).run("run", 0);
    project("notation: any", &count("atom_site_label_1", "*1", "5")).run("run", 1).says("it is 3");
    project("notation: any", &count("site_symmetry_2", "2_*", "0")).run("run", 3).says("fit none");
    project("", &count("atom_site_label_1", "H*", "{input: input_cif}")).run("run", 0);
    project("", &count("site_symmetry_2", "2_*", "{input: input_cif}")).run("run", 0);
}
