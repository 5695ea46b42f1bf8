//! The local backend: shell commands and the Python bridge.

use crate::common::*;

fn prints(source: &str, text: &str) -> String {
    format!(
        "{{result_type: text, source: {source}, test_type: match, expected_value: {}}}",
        json!(text)
    )
}

fn is_alive(project: &Project, pid_file: &str) -> bool {
    let state = project.shell(&format!("ps -o stat= -p $(cat {pid_file})")).stdout;
    !state.trim().is_empty() && !state.contains('Z')
}

#[test]
fn every_argument_reaches_the_program_as_one_piece() {
    let project = Project::local(&[(
        "show",
        "printf '<%s>' {v} '{v}' \"{v}\" --k={v} \"a '{v}'\" \"$(printf %s {v})\" \\\n '{{x}}'",
        &["v"],
    )]);
    for value in ["two  words", "it's \"q\" $HOME `id` $(id); * \\n | & {v}", "", "line\nbreak"] {
        let expected =
            format!("<{value}><{value}><{value}><--k={value}><a '{value}'><{value}><{{x}}>");
        project
            .suite(
                "tool",
                &[case(
                    "a",
                    "show",
                    &format!("{{name: v, value: {}}}", json!(value)),
                    &prints("stdout", &expected),
                )],
            )
            .run("run", 0)
            .says("split-argument");
    }
}

#[test]
fn values_are_printed_as_python_prints_them() {
    let project = Project::local(&[(
        "show",
        "echo {a} {b} {c} {d} {out}",
        &["a:bool", "b:float", "c:float", "d:int"],
    )]);
    let parameters = "{name: a, value: true}, {name: b, value: 5}, {name: c, value: 0.0000001}, {name: d, type: float, value: 3.0}";
    project
        .suite(
            "tool",
            &[case("a", "show", parameters, &prints("stdout", "True 5.0 1e-07 3 out.cif"))],
        )
        .run("run", 0);
}

#[test]
fn a_missing_program_is_an_error_and_a_missing_artifact_a_failure() {
    let project = Project::local(&[("absent", "no-such-program-here", &[]), ("mute", "ls", &[])]);
    project.edit("app/config_tool.yaml", "\"required_output\":false", "\"required_output\":true");
    project
        .suite(
            "tool",
            &[
                case("a", "absent", "", FAILS),
                case("b", "mute", "", &format!("{FAILS}, {}", prints("stdout", ""))),
            ],
        )
        .run("run", 3)
        .gives("error passed");
}

#[test]
fn as_many_run_at_once_as_jobs_allows() {
    let project = Project::local(&[(
        "meet",
        "cd \"$TEST_SIDE\"; touch {n}; until [ $(ls | wc -l) = 3 ]; do sleep 0.01; done",
        &["n"],
    )]);
    let meeting = with(
        case("a", "meet", "{name: n, value: '${{ matrix.n }}'}", SUCCEEDS),
        "matrix: {n: [1, 2, 3]}",
    );
    project.suite("tool", &[meeting]);
    project.run("run --no-cache --jobs 3", 0);
    project.shell("rm side/*").exits(0);
    project.run("run --no-cache --jobs 2 --timeout 3", 3).gives("error error passed");
}

#[test]
fn a_timeout_or_an_interrupt_ends_the_whole_process_group() {
    let project =
        Project::local(&[("linger", "sleep 600 & echo $! > \"$TEST_SIDE/pid\"; wait", &[])]);
    project
        .write("side/pid", "")
        .suite("tool", &[case("a", "linger", "", FAILS)])
        .run("run --no-cache --timeout 1", 3)
        .says("timed out");
    wait_until("the grandchild is gone", || !is_alive(&project, "side/pid"));
    let running = project.write("side/pid", "").start("run --no-cache");
    wait_until("it has started", || !project.read("side/pid").is_empty());
    running.signal("INT");
    running.finish().exits(130);
    wait_until("the grandchild is gone", || !is_alive(&project, "side/pid"));
}

const GLUE: &str = r#"
import os, pathlib, time
from pyqcrbox.registry.client import QCrBoxClient
with open(pathlib.Path(os.environ["TEST_SIDE"], "imports.log"), "a") as log:
    log.write("x")
calls = []

def work(input_cif, mode, out):
    calls.append(mode)
    print("calls:", len(calls))
    if mode == "raise":
        raise ValueError("no atoms")
    if mode == "crash":
        os._exit(9)
    if mode == "hang":
        time.sleep(600)
    if mode == "blank":
        return ""
    return "nowhere.cif" if mode == "lie" else input_cif
"#;

fn python_project(entries: &str) -> Option<Project> {
    needs("python3 -V")?;
    let project = Project::local(&[]);
    let command = |name, module| {
        let parameters = format!(
            "[{{name: input_cif, dtype: QCrBox.cif_data_file{entries}}}, {{name: mode, dtype: str}}]"
        );
        format!(
            "- {{name: {name}, implemented_as: python_callable, import_path: {module}, callable_name: work, parameters: {parameters}, outputs: [{{name: out, dtype: QCrBox.output_cif{entries}}}]}}\n"
        )
    };
    project.write(
        "app/config_tool.yaml",
        format!(
            "slug: tool\nversion: '1'\ncommands:\n{}{}",
            command("work", "glue"),
            command("absent", "no_glue")
        ),
    );
    project.write("app/glue.py", GLUE);
    Some(project)
}

fn work(name: &str, checks: &str) -> String {
    case(name, "work", &format!("{}, {{name: mode, value: {name}}}", input(1)), checks)
}

#[test]
fn python_is_imported_once_and_cases_share_no_state() {
    let Some(project) = python_project("") else { return };
    let first_call = format!("{}, {}", is(1), prints("stdout", "calls: 1"));
    let traceback =
        "{result_type: text, source: stderr, test_type: regex, pattern: 'glue.py.*in work'}";
    let raises = format!("{FAILS}, {}, {traceback}", prints("error", "ValueError: no atoms"));
    let cases = [
        work("one", &first_call),
        work("raise", &raises),
        work("crash", FAILS),
        work("lie", FAILS),
        work("two", &first_call),
    ];
    project.suite("tool", &cases).run("run --jobs 1", 0);
    assert_eq!(project.read("side/imports.log"), "x");
    project
        .edit("app/glue.py", "calls = []", "calls = [0]")
        .run("run", 1)
        .gives("failed passed passed passed failed");
}

/// As on macOS, where a fork after imports is unsafe.
#[test]
fn a_bridge_that_must_not_fork_gives_the_same_verdicts() {
    let Some(project) = python_project("") else { return };
    let project = project.with_variable(
        "QCRBOX_SUITE_BRIDGE",
        include_str!("../../executor/src/backend/command/bridge.py"),
    );
    let cases = [
        work("one", &format!("{}, {}", is(1), prints("stdout", "calls: 1"))),
        work("raise", &prints("error", "ValueError: no atoms")),
        work("crash", SUCCEEDS),
        work("two", &is(2)),
    ];
    project.suite("tool", &cases).run("run --jobs 1", 1).gives("passed passed failed failed");
    assert_eq!(project.read("side/imports.log"), "xxxxx");
}

#[test]
fn an_import_error_or_a_hang_costs_one_case() {
    let Some(project) = python_project("") else { return };
    let cases = [
        work("absent", FAILS).replace("command_name: work", "command_name: absent"),
        with(work("hang", FAILS), "timeout_seconds: 0.3"),
        work("after", &is(1)),
    ];
    project
        .suite("tool", &cases)
        .run("run --jobs 1", 3)
        .gives("error error passed")
        .says("No module named 'no_glue'")
        .says("timed out");
}

#[test]
fn conversions_need_qcrboxtools_and_their_failure_is_shown_on_every_run() {
    let Some(project) = python_project(", required_entries: [_x.y]") else { return };
    project.write("app/qcrboxtools/__init__.py", "raise ImportError('absent')");
    project
        .suite("tool", &[work("a", &is("converted_merged"))])
        .run("run", 3)
        .says("need QCrBoxTools");
    let Some(()) = needs("python3 -c 'import yaml'") else { return };
    let tools = r#"
def bytes_to_unified_if_cif(data): return None
def cif_file_to_specific_by_yml(source, target, spec, command, parameter): target.write_text("data_x _x.y converted")
def cif_file_merge_to_unified_by_yml(result, target, original, spec, command, parameter):
    assert (command, parameter, original.name) == ("work", "out", "input_cif.cif") and open(spec).read().count("name: out\n") > 0
    target.write_text(result.read_text() + "_merged")
"#;
    project
        .write("app/qcrboxtools/__init__.py", "")
        .write("app/qcrboxtools/cif/cif2cif.py", tools)
        .run("run --no-cache", 0)
        .omits("warning");
    project.suite("tool", &[work("a", &is("other"))]).run("run --no-cache --debug", 1);
    let kept =
        project.shell("cd logs/*/1-a && cat inputs/*-converted.cif before-merging/* command.txt");
    kept.says("data_x _x.y converteddata_x _x.y converted").says(".work(").omits("_merged");
    project
        .edit(
            "app/qcrboxtools/cif/cif2cif.py",
            "    assert (",
            "    raise KeyboardInterrupt('no occupancy')\n    assert (",
        )
        .suite("tool", &[work("a", &is("converted"))]);
    project.run("run", 0).ran(1, 0).says("not merged").says("no occupancy");
    project.run("run", 0).ran(0, 1).says("no occupancy").says("a CIF conversion failed in 1 case");
}

#[test]
fn a_crash_passes_only_a_case_that_foresees_it_and_a_kill_passes_none() {
    let project = Project::local(&[
        ("crash", "echo $(( {n} + 1 )); exit 1", &["n:int"]),
        ("killed", "kill -9 $$", &[]),
    ]);
    let crash = |name, checks: &str| case(name, "crash", "{name: n, value: 1}", checks);
    let (two, why) = (prints("stdout", "2"), prints("error", "exited with status 1"));
    let cases = [
        crash("a", &two),
        crash("b", &format!("{two}, {FAILS}")),
        crash("c", &why),
        case("d", "killed", "", FAILS),
    ];
    project.suite("tool", &cases).run("run", 1).gives("failed passed passed error");
}

#[test]
fn a_function_that_lacks_a_module_or_a_program_has_not_failed() {
    let Some(project) = python_project("") else { return };
    for (body, code) in [
        ("import no_such_module", 3),
        ("__import__('subprocess').run(['no-such-program'])", 3),
        ("open('no-such-result.lst')", 0),
    ] {
        project.write("app/glue.py", format!("def work(input_cif, mode, out):\n    {body}\n"));
        project.suite("tool", &[work("a", FAILS)]).run("run", code);
    }
}

#[test]
fn old_bytecode_is_never_run() {
    let Some(project) = python_project("") else { return };
    project
        .write("app/glue.py", "def work(input_cif, mode, out): print(1)\n")
        .suite("tool", &[work("a", &prints("stdout", "1"))]);
    let same_second = "touch -t 202001010000 app/glue.py";
    project.shell(&format!("{same_second} && python3 -m compileall app && sed -i s/1/2/ app/glue.py && {same_second}")).exits(0);
    project.run("run", 1).says("it is \"2\"");
}

#[test]
fn a_function_passes_only_as_it_would_in_a_container() {
    let Some(project) = python_project("") else { return };
    project.suite("tool", &[work("blank", &is(1))]).run("run", 1).says("left no output");
    project.suite("tool", &[work("blank", SUCCEEDS)]).run("run", 0);
    for (signature, fix) in [
        ("input_cif, mode", "add the named argument `out: str`"),
        ("input_cif, mode, out, extra", "`extra`"),
        ("**arguments", "add the named argument"),
    ] {
        project
            .write("app/glue.py", format!("def work({signature}): pass\n"))
            .run("run", 3)
            .says("a container would refuse")
            .says(fix);
    }
}

#[test]
fn the_latest_generation_unifies_every_cif_input() {
    let Some(project) = python_project("") else { return };
    project.write("app/qcrboxtools/__init__.py", "").suite("tool", &[work("a", &is("unified"))]);
    let tools = "app/qcrboxtools/cif/cif2cif.py";
    project
        .write(tools, "def bytes_to_unified_if_cif(data): return b'data_x _x.y unified'")
        .run("run", 0);
    project.write(tools, "").run("run --no-cache", 3).says("too old");
}

#[test]
fn the_output_is_merged_into_the_first_cif_in_the_suites_order() {
    let Some(project) = needs("python3 -c 'import yaml'")
        .and_then(|()| python_project(", required_entries: [_x.y]"))
    else {
        return;
    };
    let tools = r#"
def bytes_to_unified_if_cif(data): return None
def cif_file_to_specific_by_yml(source, target, *rest): target.write_text(source.read_text())
def cif_file_merge_to_unified_by_yml(result, target, original, *rest): target.write_text(original.read_text())
"#;
    project.write("app/qcrboxtools/__init__.py", "").write("app/qcrboxtools/cif/cif2cif.py", tools);
    project.edit(
        "app/config_tool.yaml",
        "{name: mode, dtype: str}",
        "{name: mode, dtype: QCrBox.cif_data_file}",
    );
    let (one, two) = (input(1), input(2).replace("input_cif", "mode"));
    let cases = [
        case("a", "work", &format!("{one}, {two}"), &is(1)),
        case("b", "work", &format!("{two}, {one}"), &is(2)),
    ];
    project.suite("tool", &cases).run("run", 0).ran(2, 0);
}
