//! The checks that understand crystal structures.

use crate::common::*;

const QUARTZ: &str = include_str!("../../suites/cifs/quartz.cif");

fn file(name: &str) -> String {
    format!("{{name: input_cif, type: external_file, value: '{name}'}}")
}

/// Checks quartz after one replacement, with the original as `ref.cif`.
#[track_caller]
fn checked(from: &str, to: &str, check: &str, code: i32) -> Ran {
    let project = Project::new();
    project.write("suites/ref.cif", QUARTZ).write("suites/out.cif", QUARTZ).edit(
        "suites/out.cif",
        from,
        to,
    );
    project
        .suite("builtin", &[case("a", "read_cif", &file("out.cif"), &format!("{{{check}}}"))])
        .run("run", code)
}

#[test]
fn every_sound_structure_passes_and_every_faulty_one_breaks_its_rules() {
    let Some(root) = shared("structures") else { return };
    let rows = table(&root.join("files.tsv"));
    let valid = |row: &std::collections::HashMap<_, String>| {
        case(&row["file"], "read_cif", &file(&row["file"]), "{result_type: structure_valid}")
    };
    let project = Project::new();
    let ran = project
        .copy(&root, "suites")
        .suite("builtin", &Vec::from_iter(rows.iter().map(valid)))
        .reported("run", 1);
    for (row, message) in rows.iter().zip(ran.of_cases("message")) {
        assert_eq!(row["breaks"].is_empty(), message.is_empty(), "{}: {message}", row["file"]);
        for rule in row["breaks"].split_whitespace() {
            assert!(message.contains(&format!("`{rule}`")), "{}: {message}", row["file"]);
        }
    }
}

#[test]
fn rewritten_structures_are_equal_and_damaged_ones_are_not_and_gemmi_confirms_the_numbers() {
    let (Some(sound), Some(())) = (shared("structures/sound"), needs("python3 -c 'import gemmi'"))
    else {
        return;
    };
    let project = Project::new();
    project
        .shell(&format!(
            "python3 '{CHECKOUT}/tests/scripts/rewrite_structures.py' '{}'",
            sound.display()
        ))
        .exits(0);
    assert!(project.run("run equal.yaml", 0).count("passed") > 700);
    assert!(project.run("run confirmed.yaml", 0).count("passed") > 100);
    let ran = project.reported("run different.yaml", 1);
    let names = ran.of_cases("name").into_iter().zip(ran.of_cases("result"));
    assert_eq!(Vec::from_iter(names.filter(|(_, result)| *result != "failed")), []);
    assert!(ran.count("failed") > 900);
    ran.says("the mirror image");
}

#[test]
fn a_structure_is_found_and_its_faults_are_named() {
    let valid = "result_type: structure_valid";
    checked("data_quartz", "data_global _cell_length_a ? data_quartz", valid, 0);
    checked(QUARTZ, "data_x _x.y 1", valid, 1).says("has no structure");
    checked("_cell.length_c", "_other", valid, 1).says("`cell`: the cell lacks c");
    checked("_cell.length_c", "_other", &format!("{valid}, ignore: cell"), 0);
    checked("_cell.length_c", "_cell_length_c 9 _cell.length_c", valid, 1).says("are one item");
    checked("0.785(1)", "nan", valid, 1).says("O1 lacks numbers");
    checked("O2 Si", "O3 Si", valid, 0);
    checked("O2 Si", "O2 Si", &format!("{valid}, include: formula"), 0);
    checked("O2 Si", "O3 Si", &format!("{valid}, include: formula"), 1).says("the sites give 2.00");
    let second_phase =
        format!("{QUARTZ}{}", QUARTZ.replace("quartz", "second").replace("O1 ", "Si1"));
    checked(QUARTZ, &second_phase, valid, 1).says("data_second several sites");
}

#[test]
fn a_comparison_says_how_far_each_atom_moved() {
    let compare = "result_type: structure_compare, reference: ref.cif";
    checked("0.785(1)", "0.795(1)", compare, 1)
        .says("position of O1")
        .says("(0.0541 Å away), which is 10.0 s.u.")
        .says("RMS shift is 0.0382 Å");
    checked("0.785(1)", "0.795(1)", &format!("{compare}, allowed_shift: 0.06"), 0);
    checked("0.785(1)", "0.795(90)", &format!("{compare}, allowed_su: 3"), 1);
    checked(QUARTZ, &format!("{QUARTZ}{}", QUARTZ.replace("quartz", "second")), compare, 1)
        .says("it has 2 structures");
    checked(QUARTZ, "data_x _x.y 1", compare, 1).says("has no structure");
}

#[test]
fn geometry_is_computed_from_the_coordinates() {
    let bonds =
        "result_type: geometry, bonds: Si-O, test_type: within, min_value: 1.59, max_value: 1.63";
    checked("O1", "O1", bonds, 0);
    checked("0.268(1)", "0.300(1)", bonds, 1).says("for Si1-O1");
    checked("O1   O ", "N1   N ", bonds, 1).says("no such bond");
    let distance = "result_type: geometry, atoms: [Si1, O1], test_type: at_most, max_value: 1.62";
    checked("O1", "O1", distance, 0);
    checked("0.268(1)", "0.300(1)", distance, 1)
        .says("the distance Si1-O1 is at most 1.62, but it is 1.7");
    checked("O1", "O2", distance, 1).says("there is no atom O1");
}

#[test]
fn a_structure_reference_is_written_like_any_other() {
    let project = Project::new();
    let checks = "{result_type: structure_compare, reference: ref.cif}, {result_type: text_compare, reference: ref.txt}";
    project
        .write("suites/out.cif", QUARTZ)
        .suite("builtin", &[case("a", "read_cif", &file("out.cif"), checks)]);
    project.run("run --update-references", 0);
    assert_eq!([project.read("suites/ref.cif"), project.read("suites/ref.txt")], [QUARTZ; 2]);
}

#[test]
fn init_checks_the_structure_of_an_output_if_the_sample_has_one() {
    for (sample, is_checked) in [(QUARTZ, true), ("data_x _x.y 1", false)] {
        let project = Project::local(&[("go", "cp {input_cif} {out}", &["input_cif"])]);
        project
            .write("in.cif", sample)
            .run("init --spec app/config_tool.yaml --valid-cif in.cif", 0);
        assert_eq!(project.read("app/test_tool.yaml").contains("structure_valid"), is_checked);
        project.run("run app", 0);
    }
}

#[test]
fn a_diverged_atom_or_another_group_is_a_difference_and_an_update_keeps_other_blocks() {
    let project = Project::new();
    let quartz = include_str!("../../suites/cifs/quartz.cif");
    project.write("a.cif", quartz).write("b.cif", quartz.replace("0.785(1)", "1e20"));
    project.run("diff a.cif b.cif --structure", 1).says("O1");
    let numbered = |number| format!("{quartz}\n_symmetry_Int_Tables_number {number}\n");
    project.write("a.cif", numbered(154)).write("b.cif", numbered(152));
    project.run("diff a.cif b.cif --structure", 1).says("space group 152");

    let reference =
        format!("{}data_notes _my.note precious\n", quartz.replace("0.785(1)", "0.700(1)"));
    project.write("suites/in.cif", quartz).write("suites/ref.cif", &reference);
    let input = "{name: input_cif, type: external_file, value: in.cif}";
    let check = "{result_type: structure_compare, reference: ref.cif}";
    project.suite("builtin", &[case("a", "read_cif", input, check)]);
    project.run("run --update-references", 1).says("`notes` is not compared");
    assert!(project.read("suites/ref.cif").contains("precious"));
}
