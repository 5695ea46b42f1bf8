//! Runs every example in the manual, in a copy of the example project.

use crate::common::*;
use std::path::{Path, PathBuf};

/// The commands that build or install. `.ci/run` tries those, since a test cannot.
const BUILDING: [&str; 4] =
    ["cargo ", "pip install ", "maturin build", "INSTA_UPDATE=always cargo "];

fn pages() -> Vec<(PathBuf, String)> {
    let checkout = Path::new(CHECKOUT);
    let pages = files_under(&checkout.join("docs"))
        .into_iter()
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages
        .chain([checkout.join("README.md")])
        .map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
        .collect()
}

fn example_project(server: &Server) -> Project {
    let project = Project::on(server).with_variable("PROXY_AUTHORIZATION", "Bearer example");
    project
        .copy("suites", "suites")
        .copy("examples", "examples")
        .copy("qcrbox-suite.yaml", "qcrbox-suite.yaml");
    project.write("qcrbox_tests/demo.yaml", suite("demo", &echoes("echo", 0..2)));
    project
}

/// Each with its language.
fn examples(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).filter_map(|fenced| fenced.split_once('\n'))
}

/// Its examples build on each other. A file is named in its first line.
#[test]
fn the_tutorial_works_from_start_to_end() {
    let home = Project::new();
    let project =
        example_project(&Server::fake(true)).with_variable("HOME", home.path("").to_str().unwrap());
    let mut folder = String::new();
    for (language, example) in examples(include_str!("../../docs/tutorial.md")) {
        match language {
            "console" => console(&project, example, &mut folder),
            _ => {
                _ = home
                    .write(&format!("tutorial/{}", &example.lines().next().unwrap()[2..]), example)
            }
        }
    }
}

#[test]
fn the_page_of_rules_is_what_their_tables_say() {
    assert_eq!(Project::new().run("explain --page", 0).stdout, include_str!("../../docs/rules.md"));
}

#[test]
fn every_example_works() {
    let server = Server::fake(true);
    for (path, text) in pages().into_iter().filter(|(path, _)| !path.ends_with("tutorial.md")) {
        for (language, example) in examples(&text) {
            let project = example_project(&server);
            match language {
                "yaml" => yaml(&project, example),
                "console"
                    if example.contains("roadrunner")
                        && needs("python3 -c 'import roadrunner'").is_none() => {}
                "console"
                    if example.contains("examples/gemmi")
                        && needs("python3 -c 'import gemmi'").is_none() => {}
                "console" => console(&project, example, &mut String::new()),
                "json" => json_example(&project, &serde_json::from_str(example).unwrap()),
                "sh" => assert!(
                    example
                        .lines()
                        .all(|line| BUILDING.iter().any(|start| line.starts_with(start))),
                    "{example}"
                ),
                "rust" => assert_eq!(
                    example,
                    project.copy("compiler/src/rules/file/timeout.rs", "rule.rs").read("rule.rs")
                ),
                other => panic!("{}: no test knows how to run `{other}`", path.display()),
            }
        }
    }
}

/// A suite or a list of checks must pass. Anything else is a configuration.
fn yaml(project: &Project, example: &str) {
    if example.starts_with('#') {
        project.write(
            "suites/example.yaml",
            example.to_owned() + &project.read("suites/rock_salt.yaml"),
        );
    } else if example.starts_with('-') {
        let reads_quartz = case(
            "a",
            "read_cif",
            "{name: input_cif, type: external_file, value: cifs/quartz.cif}",
            "",
        )
        .replace(" []", "");
        project.write(
            "suites/example.yaml",
            suite(
                "builtin",
                &[reads_quartz
                    + &example.lines().map(|line| format!("      {line}\n")).collect::<String>()],
            ),
        );
    } else if example.contains("test_cases:") {
        project.write("suites/example.yaml", example);
    } else {
        project.copy(
            "suites/cell_tools/config_cell_tools.yaml",
            "services/applications/qcrboxtools/config_qcrboxtools.yaml",
        );
        let tested =
            if example.contains("cell_tools") { "suites/cell_tools" } else { "qcrbox_tests" };
        project.write("qcrbox-suite.yaml", example).run(&format!("run {tested}"), 0);
        return;
    }
    project.run("run suites/example.yaml --deny-warnings", 0);
}

/// Every command must print the lines shown, apart from times and what `...` stands for. It must
/// succeed unless they show a failure or a difference. `folder` holds the last `cd`.
fn console(project: &Project, example: &str, folder: &mut String) {
    let timeless = |line: &str| {
        let words: Vec<_> = line.split(' ').collect();
        let is_time =
            |index: usize| words.get(index + 1).is_some_and(|unit| matches!(*unit, "s)" | "s:"));
        (0..words.len())
            .filter(|&index| !is_time(index))
            .map(|index| words[index])
            .collect::<Vec<_>>()
            .join(" ")
    };
    for (command, shown) in example.split("$ ").skip(1).filter_map(|step| step.split_once('\n')) {
        if command.starts_with("cd ") {
            *folder = format!("{command};");
            continue;
        }
        let is_red =
            ["FAIL", " s.u.", "1 difference", "Outputs"].iter().any(|sign| shown.contains(sign));
        let ran = project.shell(&format!("{folder}{command}")).exits(is_red.into());
        for line in shown.lines().map(timeless) {
            let fits = |printed: String| {
                line.strip_suffix("...").map_or(printed == line, |start| printed.starts_with(start))
            };
            assert!(
                ran.text.lines().map(timeless).any(fits),
                "`{command}` does not print `{line}`:\n{}",
                ran.text
            );
        }
    }
}

/// A report or a request must have the keys shown, and a reply must be understood.
fn json_example(project: &Project, example: &Value) {
    let has_keys_of = |real: &Value, shown: &Value| {
        assert!(shown.as_object().unwrap().keys().all(|key| real.get(key).is_some()), "{real}")
    };
    let with_worker = |script: &str| {
        project
            .write("worker.sh", script)
            .start(
                "run examples/sbml/cases/00001 --config qcrbox-suite.yaml --worker 'sh worker.sh'",
            )
            .finish()
    };
    if example.get("summary").is_some() {
        let report = project.reported("run suites/rock_salt.yaml", 0).report;
        has_keys_of(&report["summary"], &example["summary"]);
        has_keys_of(&report["cases"][0], &example["cases"][0]);
    } else if example.get("model").is_some() {
        with_worker("head -n 1 > request.json");
        has_keys_of(&serde_json::from_str(&project.read("request.json")).unwrap(), example);
    } else {
        with_worker(&format!("read -r request; echo '{example}'"))
            .exits(1)
            .says(example["error"].as_str().unwrap());
    }
}

#[test]
fn links_and_paths_lead_somewhere() {
    for (path, text) in pages() {
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let anchor_of = |heading: &str| {
                heading
                    .trim_matches(['#', ' '])
                    .to_lowercase()
                    .replace(['?', ',', '\'', '`'], "")
                    .replace(' ', "-")
            };
            let has_anchor = || {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor_of(line) == anchor)
            };
            assert!(
                target.exists() && (anchor.is_empty() || has_anchor()),
                "{}: {link}",
                path.display()
            );
        }
        for source in text
            .split('`')
            .filter(|word| word.contains("src/") && !word.contains(char::is_whitespace))
        {
            assert!(Path::new(CHECKOUT).join(source).exists(), "{}: {source}", path.display());
        }
    }
}

#[test]
fn the_migration_page_lists_each_verdict_that_differs() {
    let project = Project::new();
    project
        .copy("docs/migrating.md", "page.md")
        .copy("tests/data/verdicts/verdicts.json", "verdicts.json");
    let page = project.read("page.md");
    for row in serde_json::from_str::<Vec<Value>>(&project.read("verdicts.json")).unwrap() {
        assert_eq!(
            page.contains(&format!("`{}`", row["id"].as_str().unwrap())),
            row["incumbent"] != row["right"],
            "{row}"
        );
    }
}

#[test]
fn the_example_suites_execute_once_and_then_come_from_the_cache() {
    let project = example_project(&Server::fake(true));
    project.run("run suites --deny-warnings", 0).ran(8, 0);
    project.run("run suites", 0).ran(0, 9);
}
