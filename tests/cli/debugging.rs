//! Getting at a case's files, and at its command while it runs.

use crate::common::*;

fn names(project: &Project, folder: &str) -> Vec<String> {
    let root = project.path(folder);
    files_under(&root)
        .iter()
        .map(|file| file.strip_prefix(&root).unwrap().to_str().unwrap().into())
        .collect()
}

fn project() -> Project {
    Project::local(&[
        ("copy", "echo copying; cp {input_cif} {out}", &["input_cif"]),
        ("ask", "read v; echo data_x _x.y $v > {out}; echo half > scratch", &[]),
    ])
}

#[test]
fn saved_outputs_cover_cached_cases_and_never_cost_a_users_file() {
    let project = project();
    let cases = |value| {
        [
            case("one two", "copy", &input(value), SUCCEEDS),
            case("One_two", "copy", &input(2), &is(3)),
        ]
    };
    project.suite("tool", &cases(1)).run("run suites", 1);
    project.run("run suites --save-outputs out", 1).ran(0, 2);
    let saved = [
        "suite/One_two-2/out.cif",
        "suite/One_two-2/stdout.txt",
        "suite/one_two/out.cif",
        "suite/one_two/stdout.txt",
    ];
    assert_eq!(names(&project, "out")[1..], saved);

    project
        .write("out/suite/one_two/notes.txt", "mine")
        .write("out/suite/One_two-2/out.cif", "edited");
    project
        .suite("tool", &cases(7))
        .run("run suites --save-outputs out", 1)
        .says("One_two-2/out.cif is not as we wrote it");
    let contents = ["one_two/out.cif", "one_two/notes.txt", "One_two-2/out.cif"]
        .map(|name| project.read(&format!("out/suite/{name}")));
    assert_eq!(contents, ["data_x\n_x.y 7\n", "mine", "edited"]);

    // An output that a command no longer leaves must not be taken for its latest.
    project
        .edit("app/config_tool.yaml", "cp {input_cif}", "false")
        .run("run suites --save-outputs out", 1);
    assert_eq!(names(&project, "out/suite/one_two"), ["notes.txt", "stdout.txt"]);
    project.run("run suites --save-outputs suites/suite.yaml", 2).says("is a file");
}

#[test]
fn a_saved_output_cannot_be_a_reference_which_the_next_run_would_replace() {
    let project = project();
    project
        .suite("tool", &[case("a", "copy", &input(1), SUCCEEDS)])
        .run("run suites --save-outputs out", 0);
    project.suite(
        "tool",
        &[case(
            "a",
            "copy",
            &input(2),
            "{result_type: cif_compare, reference: ../out/suite/a/out.cif}",
        )],
    );
    project.run("run suites --save-outputs out", 2).says("is a saved output");
    // A file of the user's at the same depth is none.
    project.write("out/suite/a/mine.cif", "data_x _x.y 2");
    project
        .edit("suites/suite.yaml", "a/out.cif", "a/mine.cif")
        .run("run suites --save-outputs out", 0);
}

#[test]
fn debug_keeps_the_inputs_steps_and_command_line_even_of_a_cached_failure() {
    let project = project();
    let step =
        format!("setup: [{{id: first, command_name: copy, input_parameters: [{}]}}]", input(1));
    let second = case(
        "a",
        "copy",
        "{name: input_cif, type: step_output, value: '${{ setup.first.output }}'}",
        &is(2),
    );
    project.suite("tool", &[with(second, &step)]).run("run suites", 1);
    project.run("run suites --debug", 1);
    let files = names(&project, "logs");
    let inside: Vec<_> =
        files.iter().filter_map(|name| Some(name.split_once("/1-a/")?.1)).collect();
    for name in [
        "command.txt",
        "inputs/input_cif.cif",
        "out.cif",
        "stdout.txt",
        "steps/first/out.cif",
        "steps/first/command.txt",
    ] {
        assert!(inside.contains(&name), "{name} in {files:?}");
    }
    assert!(project.read(&format!("logs/{}", files[0])).starts_with("echo copying; cp /"));
}

#[test]
fn a_command_in_the_foreground_has_our_streams_and_keeps_its_folder() {
    let project = project();
    project.suite("tool", &[case("a", "ask", "", &is(5)), case("b", "copy", &input(1), &is(1))]);
    project.run("run suites --foreground", 2).says("but 2 are selected");
    project
        .shell("echo 5 | qcrbox-suite run suites/suite.yaml::a --foreground")
        .exits(0)
        .says("its folder is kept as logs/");
    assert!(names(&project, "logs")[1].ends_with("-foreground/scratch"));
    project.shell("echo 6 | qcrbox-suite run suites/suite.yaml::a --foreground").exits(1);
    // What someone typed is no result of the build.
    project.shell("echo 5 | qcrbox-suite run suites/suite.yaml::a --foreground").exits(0);
    project.run("run suites --filter suites/suite.yaml::a", 1).ran(1, 0);
    project
        .suite("builtin", &echoes("read_cif", 0..1))
        .run("run suites --foreground", 3)
        .says("backend: local");
}

#[test]
fn a_breakpoint_stops_a_python_command_in_the_foreground() {
    let project = Project::new();
    let command = json!({"name": "f", "implemented_as": "python_callable", "import_path": "glue", "callable_name": "f", "parameters": []});
    project.write(
        "app/config_tool.yaml",
        json!({"slug": "tool", "version": "1", "commands": [command]}).to_string(),
    );
    project.write("app/glue.py", "def f():\n    y = 1\n    breakpoint()\n    open('o.cif', 'w').write(f'data_x _x.y {y}')\n    return 'o.cif'\n");
    project
        .write("a.cif", "data_a")
        .run("init --spec app/config_tool.yaml --valid-cif a.cif --backend local", 0)
        .says("wrote qcrbox-suite.yaml");
    project.suite("tool", &[case("a", "f", "", &is(1))]);
    project
        .shell("printf 'p y + 41\\nc\\n' | qcrbox-suite run suites --foreground")
        .exits(0)
        .says("(Pdb) 42");
    project.shell("echo q | qcrbox-suite run suites --foreground").exits(1);

    let before = project.read("qcrbox-suite.yaml");
    project
        .run("init --spec app/config_tool.yaml --valid-cif a.cif -o b.yaml --image tool:1", 0)
        .says("Add this to")
        .says("image: \"tool:1\"");
    assert_eq!(project.read("qcrbox-suite.yaml"), before);
}
