//! The HTML report, clicked through in Chromium by `tests/scripts/use_report.py`.

use crate::common::*;

fn use_report(project: &Project, scenario: &str) {
    if needs("chromium --version && python3 -c 'import playwright'").is_some() {
        project
            .shell(&format!("python3 '{CHECKOUT}/tests/scripts/use_report.py' {scenario} r.html"))
            .exits(0);
    }
}

#[test]
fn every_view_has_an_address_and_names_stay_text() {
    let project = Project::local(&[
        ("copy", "cp {input_cif} {out}", &["input_cif"]),
        ("fail", "sleep 2; echo '<img src=x>' >&2; exit 1", &[]),
        ("absent", "no-such-program", &[]),
    ]);
    let hostile = r#""</script><img src=x onerror=document.title='taken'>""#;
    let many = with(
        case("many", "copy", &input(1), &is(1)),
        &format!("matrix: {{a: &n {:?}, b: *n}}", (0..100).collect::<Vec<_>>()),
    );
    let old = [
        case("noisy", "fail", "", SUCCEEDS),
        case("fine", "copy", &input(1), &is(1)),
        with(case("known", "copy", &input(1), &is(2)), "known_failure: off by one"),
    ];
    project.suite("tool", &old).run("run --report-json old.json", 1);
    let new =
        [case("absent", "absent", "", SUCCEEDS), case(hostile, "copy", &input(1), &is(3)), many];
    project
        .suite("tool", &[&old[..], &new].concat())
        .run("run -q --baseline old.json --html r.html", 1);
    use_report(&project, "getting_about");
}

#[test]
fn differences_are_grouped_and_searched_and_a_structure_is_turned() {
    let project = Project::new();
    project.copy("suites/cifs/quartz.cif", "suites/ref.cif");
    let (quartz, added) = (
        project.read("suites/ref.cif"),
        (0..129).map(|number| format!("_exptl_extra_{number} 1\n")),
    );
    project.write("suites/a.cif", quartz.replace("5.405", "9.999") + &added.collect::<String>());
    project.write("suites/b.cif", quartz.replace("0.785", "0.795"));
    let compare = |name: &str, kind: &str| {
        case(
            name,
            "read_cif",
            &format!("{{name: input_cif, type: external_file, value: {name}.cif}}"),
            &format!("{{result_type: {kind}, reference: ref.cif}}"),
        )
    };
    project
        .suite("builtin", &[compare("a", "cif_compare"), compare("b", "structure_compare")])
        .run("run --html r.html", 1);
    use_report(&project, "differences");
}

#[test]
fn every_failing_point_of_an_sbml_case_is_marked_and_a_square_opens_its_own_case() {
    let project = Project::new();
    project
        .copy("examples/sbml/cases", "cases")
        .copy("examples/sbml/cases/00002/00002-results.csv", "out/00002.csv");
    project.edit("cases/00001/00001-settings.txt", "variables: A", "variables: A, B");
    let given = project.read("cases/00001/00001-results.csv");
    let expected: String = given
        .lines()
        .enumerate()
        .map(|(row, line)| format!("{line},{}\n", if row == 0 { "B" } else { "1" }))
        .collect();
    project.write("cases/00001/00001-results.csv", &expected);
    let mut rows: Vec<Vec<_>> = expected.lines().map(|line| line.split(',').collect()).collect();
    (rows[2][1], rows[4][1], rows[6][1], rows[8][2]) = ("NaN", "-inf", "1e300", "9");
    project.write("out/00001.csv", rows.iter().map(|row| row.join(",") + "\n").collect::<String>());
    project.run("run cases --outputs out --unsupported-tag StochasticTimeCourse --html r.html", 1);
    use_report(&project, "sbml");
}
