//! S3 and GitHub Actions, as their own documents say that they behave.

use crate::common::*;
use std::collections::HashMap;
use std::sync::Mutex;

/// A bucket `results` whose one role may put objects, perhaps get them, and never list them.
fn bucket(may_get: bool) -> String {
    let objects = Mutex::new(HashMap::new());
    http::serve(move |request| {
        let refusal = |status, code| {
            http::reply(
                status,
                "application/xml",
                format!("<Error><Code>{code}</Code></Error>").as_bytes(),
            )
        };
        let mut objects = objects.lock().unwrap();
        if !request.headers.contains("credential=tester/") {
            refusal(403, "InvalidAccessKeyId")
        } else if !request.path.starts_with("/results/") {
            refusal(404, "NoSuchBucket")
        } else if request.method == "PUT" {
            objects.insert(request.path, request.body);
            http::reply(200, "text/plain\r\netag: \"1\"", b"")
        } else {
            let found = objects.get(&request.path).filter(|_| may_get);
            found.map_or_else(
                || refusal(403, "AccessDenied"),
                |body| {
                    http::reply(
                        200,
                        "text/plain\r\netag: \"1\"\r\nlast-modified: Fri, 01 Jan 2027 00:00:00 GMT",
                        body,
                    )
                },
            )
        }
    })
}

fn machine(endpoint: &str) -> Project {
    let project =
        with_s3(Project::local(&[("copy", "cp {input_cif} {out}", &["input_cif"])]), endpoint);
    project.suite("tool", &echoes("copy", 0..2));
    project
}

#[test]
fn a_bucket_that_may_not_be_listed_still_fills_and_real_faults_are_told() {
    let (endpoint, run) = (bucket(true), "run --remote-cache s3://results/a");
    machine(&endpoint).run(&format!("{run} --remote-cache-write"), 0).ran(2, 0).omits("warning");
    machine(&endpoint).run(run, 0).ran(0, 2).omits("warning");
    machine(&endpoint).run("run --remote-cache s3://resluts/a", 0).says("no such bucket");
    machine(&endpoint)
        .with_variable("AWS_ACCESS_KEY_ID", "other")
        .run(run, 0)
        .says("check AWS_ACCESS_KEY_ID");
    machine(&bucket(false)).run(&format!("{run} --remote-cache-write"), 0).says("s3:GetObject");
}

/// A repository whose suites lie in `services/tool`, where the job runs.
fn repository(cases: &[String]) -> Project {
    let project = Project::local(&[
        ("copy", "cp {input_cif} {out}", &["input_cif"]),
        ("shout", "echo 'a ##[error]b' >&2; exit 1", &[]),
        ("absent", "no-such-program", &[]),
    ]);
    project.write(".git/HEAD", "").write("services/tool/test.yaml", suite("tool", cases));
    let summary = project.path("summary.md");
    project
        .with_variable("GITHUB_ACTIONS", "true")
        .with_variable("GITHUB_STEP_SUMMARY", summary.to_str().unwrap())
}

#[test]
fn annotations_have_paths_from_the_root_and_the_summary_has_the_rest() {
    let mut cases = vec![
        case("absent", "absent", "", SUCCEEDS),
        case("'##[warning]loud'", "shout", "", SUCCEEDS),
    ];
    let twice = |number| {
        case(
            &format!("wrong {number}"),
            "copy",
            &input(1),
            &format!("{}, {}", is(2), is(2).replace("_x.y", "_x.z")),
        )
    };
    cases.extend((0..7).map(twice));
    let project = repository(&cases);
    project.shell("cd services && qcrbox-suite compile tool -o ../plan.bin").exits(0);
    for line in ["execute plan.bin --report-json r.json", "merge r.json"] {
        let ran = project.run(line, 1).omits("##[");
        let commands: Vec<_> = ran.text.lines().filter(|line| line.starts_with("::")).collect();
        assert!(
            commands.iter().all(|line| line.starts_with("::error file=services/tool/test.yaml,")),
            "{commands:?}"
        );
        assert!(
            commands.len() == 10
                && commands[3].contains("title=absent::")
                && commands[9].contains("_x.z"),
            "{commands:?}"
        );
    }
    let summary = project.read("summary.md");
    assert!(
        summary.starts_with("### qcrbox-suite: 0 passed, 8 failed, 1 error")
            && summary.matches("<tr>").count() == 2 * 16,
        "{summary}"
    );
}

#[test]
fn findings_have_paths_from_the_root_and_all_that_code_scanning_requires() {
    let unused =
        with(case("a", "copy", &input(1), &is(1)), "setup: [{id: idle, command_name: shout}]");
    let project =
        repository(&[unused, with(case("b", "copy", &input(1), &is(1)), "tgas: x  # ##[error]")]);
    let validate = |format| {
        project
            .shell(&format!("cd services/tool && qcrbox-suite validate . --format {format}"))
            .exits(2)
            .omits("##[")
    };
    validate("text");
    assert!(validate("github").stdout.starts_with("::error file=services/tool/test.yaml,line=13,"));
    assert!(project.read("summary.md").contains("unused-step"));
    let run = &validate("sarif").json()["runs"][0];
    let place = &run["results"][1]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "services/tool/test.yaml");
    assert_eq!(
        place["region"],
        json!({"startLine": 13, "startColumn": 5, "endLine": 13, "endColumn": 9})
    );
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    assert!(rules.iter().all(
        |rule| rule["shortDescription"]["text"].is_string() && rule["help"]["text"].is_string()
    ));
}
