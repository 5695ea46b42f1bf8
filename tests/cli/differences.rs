//! What changed: in a failed check, between two CIFs, between two runs, and in a reference.

use crate::common::*;

const OLD: &str = "data_a\n_audit_creation_date 2020-01-01\n_cell_length_a 4.633(2)\n_cell_length_b 5.000(1)\n_refine_ls_R_factor_gt 0.0412\n_lost 1\n";

fn project() -> Project {
    Project::local(&[("make", "cp ../result.cif {out}; echo cycle 1", &[])])
}

/// With the date and one edge changed, a name lost, and many added.
fn drifted() -> String {
    let added: String =
        (0..129).map(|number| format!("_exptl_extra_{number} {number}\n")).collect();
    OLD.replace("2020-01-01", "2027-01-02").replace("4.633", "9.999").replace("_lost 1\n", &added)
}

#[test]
fn a_changed_measurement_outranks_added_names_and_dates_and_the_report_has_them_all() {
    let project = project();
    project
        .write("app/result.cif", drifted())
        .write("suites/ref.cif", OLD.replace("_lost 1\n", ""));
    project
        .suite("tool", &[case("a", "make", "", "{result_type: cif_compare, reference: ref.cif}")]);
    let ran = project.run("run suites", 1).says("131 differences; the worst is _cell_length_a");
    ran.says("2683.0 s.u.").says("in _exptl: 129 added").says("and 119 more");
    let report = project.reported("run suites", 1).report;
    let rows = report["cases"][0]["checks"][0]["failure"]["figure"]["rows"].as_array().unwrap();
    assert_eq!(
        (rows.len(), &rows[130]["name"], &rows[1]["kind"]),
        (131, &json!("_audit_creation_date"), &json!("added"))
    );
}

#[test]
fn a_report_has_every_failing_row_what_passing_checks_saw_and_the_command() {
    let project = project();
    let rows: String = (0..40).map(|number| format!("C{number} {number}\n")).collect();
    project.write("app/result.cif", format!("{OLD}loop_ _atom.label _atom.u\n{rows}"));
    let limit = |kind: &str, name: &str| {
        format!(
            "{{result_type: {kind}, test_type: within, cif_entry_name: {name}, min_value: 0, max_value: 9}}"
        )
    };
    let cases = [
        case("rows", "make", "", &limit("cif_loop_value, rows: all", "_atom.u")),
        case("edge", "make", "", &limit("cif_value", "_cell_length_a")),
    ];
    project.suite("tool", &cases).run("run suites", 1).says("C10 (row 11)");
    let report = project.reported("run suites", 1).ran(0, 2).report;
    assert_eq!(
        report["cases"][0]["checks"][0]["failure"]["figure"]["rows"].as_array().unwrap().len(),
        30
    );
    let passed = &report["cases"][1];
    assert_eq!(
        [&passed["checks"][0]["seen"], &passed["command"]["name"], &passed["command"]["stdout"]],
        ["4.633(2)", "tool 1: make", "cycle 1"]
    );
}

#[test]
fn two_cifs_are_compared_with_the_options_of_the_checks() {
    let project = Project::new();
    project.write("old.cif", OLD).write("new.cif", drifted() + "_note '=cmd()'\n_sum =1+1\n");
    project.write("near.cif", OLD.replace("4.633", "4.636").replace("_cell_", "_cell."));
    project.run("diff old.cif old.cif", 0).says("no difference");
    project
        .run("diff old.cif new.cif", 1)
        .says("134 differences")
        .says("_exptl_extra_128")
        .omits("more");
    assert_eq!(project.run("diff old.cif new.cif --entries '_cell*' --format json", 1).json()["rows"][0]["in_su"].as_f64().unwrap().round(), 2683.0);
    project
        .run("diff old.cif new.cif --ignore '_exptl*' --format csv", 1)
        .says("lost,_lost,,1,(absent),\n")
        .says(",'=1+1,");
    project.run("diff old.cif near.cif --allowed-su 2", 1).says("notation");
    project.run("diff old.cif near.cif --allowed-su 2 --notation any", 0);
    project.run("diff old.cif near.cif --allowed-su 1 --notation any", 1);
    for (options, complaint) in [
        ("--entries _cel", "matches no name"),
        ("--ignore '*'", "nothing was compared"),
        ("--allowed-su 0,5", "decimal point"),
        ("--allowed-shift 1", "--structure"),
    ] {
        project.run(&format!("diff old.cif old.cif {options}"), 2).says(complaint);
    }
    project
        .write("broken.cif", "data_a _x")
        .run("diff old.cif broken.cif", 2)
        .says("broken.cif is not");
}

#[test]
fn two_structures_are_compared_by_their_atoms() {
    let project = Project::new();
    let quartz = std::fs::read_to_string(format!("{CHECKOUT}/suites/cifs/quartz.cif")).unwrap();
    project.write("old.cif", &quartz).write("new.cif", quartz.replace("0.785", "0.795"));
    project.run("diff old.cif new.cif --structure", 1).says("Å away");
    project.run("diff old.cif new.cif --structure --allowed-shift 0.06", 0);
    project.run("diff old.cif new.cif --structure --ignore O1", 2).says("`hydrogens`");
}

#[test]
fn two_runs_show_the_values_that_moved_though_both_passed() {
    let project = project();
    project
        .write("app/result.cif", OLD)
        .suite("tool", &[case("a", "make", "", SUCCEEDS), case("b", "make", "", &is(1))]);
    project.run("run suites --report-json old.json --no-cache --save-outputs before", 1);
    project.write(
        "app/result.cif",
        OLD.replace("4.633", "4.639").replace("5.000", "5.010").replace("0.0412", "0.0399")
            + "_x.y 1\n",
    );
    project.run("run suites --report-json new.json", 0);
    project.run("diff old.json old.json", 0).says("2 cases did not");
    let ran =
        project.run("diff old.json new.json", 1).says("suites/suite.yaml::b: failed → passed");
    assert!(ran.text.find("10.0 s.u.").unwrap() < ran.text.find("3.0 s.u.").unwrap());
    project
        .run("diff old.json new.json --allowed-su 5 --entries '_cell*' --format csv", 1)
        .says("_cell_length_b")
        .omits("_cell_length_a");
    let table = project
        .run("diff old.json new.json --tabulate _refine_ls.r_factor_gt --format json", 0)
        .json();
    assert_eq!(
        [&table[0]["old"], &table[0]["new"], &table[0]["change"]],
        ["0.0412", "0.0399", "-0.0013"]
    );

    project.write("before/suite/a/out.cif", "edited").write("before/suite/b/out.cif", "edited");
    project.run("diff old.json new.json", 1).says("the old one is gone").omits("s.u.");
    project.run("diff old.json new.json --tabulate _x.y", 0).says("(the output is gone)");
    project.run("diff old.json app/result.cif", 2).says("only one of the two");
}

#[test]
fn an_update_shows_its_changes_and_writes_only_what_is_wanted() {
    let project = project();
    let compare = |name: &str| {
        case(name, "make", "", &format!("{{result_type: cif_compare, reference: {name}.cif}}"))
    };
    project.suite("tool", &[compare("a"), compare("b")]).write("suites/a.cif", OLD);
    project.write("app/result.cif", OLD.replace("4.633", "4.639"));
    let ran = project
        .run("run suites --update-references --dry-run", 1)
        .says("would write the reference suites/b.cif, which is new");
    ran.says("would write the reference suites/a.cif, with 1 change");
    assert!(project.read("suites/a.cif") == OLD && !project.path("suites/b.cif").exists());
    project.run("run suites --update-references=missing", 1).gives("failed passed");
    project.run("run suites --update-references=ask", 2).says("needs a terminal");

    let Some(()) = needs("script --version") else { return };
    let answer = |word: &str| {
        project.shell(&format!(
            "echo {word} | script -qec 'qcrbox-suite run suites --update-references=ask' /dev/null"
        ))
    };
    answer("n").exits(1).says("Write it?");
    assert_eq!(project.read("suites/a.cif"), OLD);
    answer("y").exits(0).says("3.0 s.u.");
    assert_eq!(project.read("suites/a.cif"), project.read("app/result.cif"));
}
