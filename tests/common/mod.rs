//! A project in a temporary folder, and small builders of suites.

mod fake_registry;
pub mod http;
pub mod server;
pub mod shared;

pub use serde_json::{Value, json};
pub use server::Server;
pub use shared::{shared, skip, table};

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub const BINARY: &str = env!("CARGO_BIN_EXE_qcrbox-suite");
pub const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");
pub const SUCCEEDS: &str = "{result_type: status, expected: successful}";
/// The parameter that gives a command check the output of its case.
pub const OWN_OUTPUT: &str = r#"{name: input_cif, type: step_output, value: "${{ case.output }}"}"#;
pub const FAILS: &str = "{result_type: status, expected: failed}";
/// A pattern whose `_x.y` comes from a variable that the cache does not count.
pub const UNSEEN_VALUE: &str = "echo data_x _x.y $CI_VALUE > {out}";

pub struct Project {
    folder: tempfile::TempDir,
    environment: Vec<(String, String)>,
}

pub struct Ran {
    pub code: i32,
    pub stdout: String,
    /// Standard output and error.
    pub text: String,
    /// Only from [`Project::reported`].
    pub report: Value,
}

impl Project {
    pub fn new() -> Self {
        // A space and an accent, since users' paths have them.
        let folder = tempfile::Builder::new().prefix("qcrbox é ").tempdir().unwrap();
        // Never the default address, where a developer's own stack may be.
        let project =
            Project { folder, environment: vec![("QCRBOX_API_URL".into(), server::closed_url())] };
        // Where a command can leave a mark for the test.
        let side = project.path("side");
        fs::create_dir(&side).unwrap();
        project.with_variable("TEST_SIDE", side.to_str().unwrap())
    }

    pub fn on(server: &Server) -> Self {
        Project::new().with_variable("QCRBOX_API_URL", &server.url)
    }

    /// The application `tool`, run locally. Each command is `(name, call_pattern, parameters)`, where
    /// `input_cif` is a file, and any other parameter is `name` or `name:dtype`.
    pub fn local(commands: &[(&str, &str, &[&str])]) -> Self {
        let parameter = |name: &&str| match name.split_once(':') {
            Some((name, dtype)) => json!({"name": name, "dtype": dtype}),
            None => {
                json!({"name": name, "dtype": if *name == "input_cif" { "QCrBox.cif_data_file" } else { "str" }})
            }
        };
        let outputs = json!([{"name": "out", "dtype": "QCrBox.output_cif"}, {"name": "log", "dtype": "QCrBox.output_text", "required_output": false}]);
        let command = |(name, pattern, parameters): &(&str, &str, &[&str])| json!({"name": name, "implemented_as": "cli_command", "call_pattern": pattern, "parameters": parameters.iter().map(parameter).collect::<Value>(), "outputs": outputs});
        let project = Project::new();
        project.write("app/config_tool.yaml", json!({"slug": "tool", "version": "1", "commands": commands.iter().map(command).collect::<Value>()}).to_string());
        project.write("app/version.txt", "1");
        project.write("qcrbox-suite.yaml", "applications:\n  tool: {spec: app/config_tool.yaml, backend: local, fingerprint: {files: [app/version.txt]}}\n");
        project
    }

    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn edit(&self, name: &str, from: &str, to: &str) -> &Self {
        assert!(self.read(name).contains(from), "{name} has no {from}");
        self.write(name, self.read(name).replace(from, to))
    }

    pub fn copy(&self, from: impl AsRef<Path>, to: &str) -> &Self {
        let from = Path::new(CHECKOUT).join(from);
        for file in files_under(&from) {
            let target = Path::new(to)
                .components()
                .chain(file.strip_prefix(&from).unwrap().components())
                .collect::<PathBuf>();
            self.write(target.to_str().unwrap(), fs::read(&file).unwrap());
        }
        self
    }

    /// Writes `suites/suite.yaml`.
    pub fn suite(&self, slug: &str, cases: &[String]) -> &Self {
        self.write("suites/suite.yaml", suite(slug, cases))
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars().filter(|(name, _)| {
            ["QCRBOX_", "AWS_", "GITHUB_", "SLURM_", "CLICOLOR", "PYTHONUNBUFFERED"]
                .iter()
                .any(|prefix| name.starts_with(prefix))
        }) {
            command.env_remove(name);
        }
        command.current_dir(self.folder.path()).envs(self.environment.clone()).stdin(Stdio::null());
        command
    }

    /// `line` is split as a shell would.
    pub fn start(&self, line: &str) -> Running {
        let mut command = self.command(BINARY);
        command.args(shlex::split(line).unwrap());
        let streams = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
        let child = command
            .stdout(streams[0].reopen().unwrap())
            .stderr(streams[1].reopen().unwrap())
            .spawn()
            .unwrap();
        Running { child, streams }
    }

    #[track_caller]
    pub fn run(&self, line: &str, code: i32) -> Ran {
        self.start(line).finish().exits(code)
    }

    /// Like `run`, with the JSON report. Other tests read the terminal, as users do by default.
    #[track_caller]
    pub fn reported(&self, line: &str, code: i32) -> Ran {
        self.with_report(line).exits(code)
    }

    pub fn with_report(&self, line: &str) -> Ran {
        let file = tempfile::NamedTempFile::new().unwrap();
        let ran = self.start(&format!("{line} --report-json {}", file.path().display())).finish();
        Ran { report: serde_json::from_slice(&fs::read(&file).unwrap()).unwrap(), ..ran }
    }

    /// Runs a script with the binary on its PATH.
    pub fn shell(&self, script: &str) -> Ran {
        let path = format!(
            "{}:{}",
            Path::new(BINARY).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        let output = self.command("bash").args(["-c", script]).env("PATH", path).output().unwrap();
        Ran::new(output.status, [output.stdout, output.stderr])
    }

    /// The rule of each finding, in order.
    pub fn findings(&self, arguments: &str) -> Vec<String> {
        let ran = self.start(&format!("validate --format json {arguments}")).finish();
        ran.json()["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|finding| finding["rule"].as_str().unwrap().into())
            .collect()
    }
}

pub struct Running {
    child: Child,
    streams: [tempfile::NamedTempFile; 2],
}

impl Running {
    pub fn signal(&self, name: &str) {
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -{name} {}", self.child.id())])
                .status()
                .unwrap()
                .success()
        );
    }

    pub fn printed(&self) -> String {
        self.streams.iter().map(|file| fs::read_to_string(file).unwrap()).collect()
    }

    pub fn finish(mut self) -> Ran {
        let mut status = None;
        wait_until("the command has ended", || {
            status = self.child.try_wait().unwrap();
            status.is_some()
        });
        Ran::new(status.unwrap(), self.streams.each_ref().map(|file| fs::read(file).unwrap()))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Ran {
    fn new(status: std::process::ExitStatus, streams: [Vec<u8>; 2]) -> Self {
        let [stdout, stderr] = streams.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(!stderr.contains("panicked"), "{stderr}");
        Ran {
            code: status.code().unwrap_or(-1),
            text: format!("{stdout}{stderr}"),
            stdout,
            report: Value::Null,
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.text.contains(text), "no `{text}` in:\n{}", self.text);
        self
    }

    #[track_caller]
    pub fn omits(self, text: &str) -> Self {
        assert!(!self.text.contains(text), "`{text}` in:\n{}", self.text);
        self
    }

    /// Asserts how many actions ran, and how many cases came from the cache.
    #[track_caller]
    pub fn ran(self, executed: u64, cached: u64) -> Self {
        assert_eq!(
            (self.count("executed"), self.count("cached")),
            (executed, cached),
            "{}",
            self.text
        );
        self
    }

    /// Asserts each case's result, given as words in order. The terminal only counts the passes
    /// that came from the cache, so those may stand anywhere.
    #[track_caller]
    pub fn gives(self, results: &str) -> Self {
        let words = [
            ("PASS", "passed"),
            ("FAIL", "failed"),
            ("ERROR", "error"),
            ("BLOCKED", "blocked"),
            ("SKIP", "skipped"),
            ("KNOWN", "known_failure"),
        ];
        let (mut listed, mut unlisted) = (Vec::new(), 0);
        for (word, rest) in
            self.text.lines().filter_map(|line| line.strip_prefix("  ")?.split_once(' '))
        {
            match rest.trim().split_once(" unchanged case") {
                Some((number, _)) if word == "PASS" => unlisted += number.parse::<usize>().unwrap(),
                _ => listed.extend(
                    words.iter().find(|(shown, _)| *shown == word).map(|(_, result)| *result),
                ),
            }
        }
        let mut listed = listed.into_iter().peekable();
        let rest: Vec<_> = results
            .split_whitespace()
            .filter(|expected| listed.next_if_eq(expected).is_none())
            .collect();
        assert!(
            listed.peek().is_none() && rest == vec!["passed"; unlisted],
            "not `{results}`:\n{}",
            self.text
        );
        self
    }

    /// A number of the summary, by its name in the JSON report.
    pub fn count(&self, key: &str) -> u64 {
        let is_summary =
            |line: &&str| line.contains(" passed") && line.contains(" from the cache.");
        let summary = self
            .text
            .lines()
            .rfind(is_summary)
            .unwrap_or_else(|| panic!("no summary: {}", self.text));
        let noun = match key {
            "executed" => "command",
            "cached" => "case",
            result => result,
        };
        let words: Vec<_> = summary.split(' ').collect();
        words
            .windows(2)
            .find(|pair| pair[1].starts_with(noun))
            .map_or(0, |pair| pair[0].parse().unwrap())
    }

    pub fn of_cases(&self, key: &str) -> Vec<&str> {
        self.report["cases"]
            .as_array()
            .expect("use `reported`")
            .iter()
            .map(|case| case[key].as_str().unwrap_or_default())
            .collect()
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON: {}", self.text))
    }
}

pub fn suite(slug: &str, cases: &[String]) -> String {
    format!("application_slug: {slug}\napplication_version: \"1\"\ntest_cases:\n{}", cases.concat())
}

/// A case. More keys can be appended with [`with`].
pub fn case(name: &str, command: &str, parameters: &str, checks: &str) -> String {
    format!(
        "  - name: {name}\n    command_name: {command}\n    input_parameters: [{parameters}]\n    expected_results: [{checks}]\n"
    )
}

pub fn with(case: String, key_and_value: &str) -> String {
    format!("{case}    {key_and_value}\n")
}

/// The parameter `input_cif`, holding `_x.y` with this value.
pub fn input(value: impl std::fmt::Display) -> String {
    format!(r#"{{name: input_cif, type: internal_file, value: "data_x\n_x.y {value}\n"}}"#)
}

/// A check that `_x.y` has this value.
pub fn is(value: impl std::fmt::Display) -> String {
    format!(
        "{{result_type: cif_value, test_type: match, cif_entry_name: _x.y, expected_value: {value}}}"
    )
}

/// Cases that each give a command their own number, and expect it back.
pub fn echoes(command: &str, numbers: std::ops::Range<usize>) -> Vec<String> {
    numbers
        .map(|number| case(&format!("case {number}"), command, &input(number), &is(number)))
        .collect()
}

pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}

/// The limit only turns a hang into a failure. No test is about speed.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(240), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(3));
    }
}

/// `Some` if this shell command succeeds, which shows that a program or a module is installed.
pub fn needs(probe: &str) -> Option<()> {
    let found =
        Command::new("sh").args(["-c", probe]).output().is_ok_and(|output| output.status.success());
    found.then_some(()).or_else(|| skip(&format!("`{probe}` to work")))
}

pub fn with_s3(project: Project, endpoint: &str) -> Project {
    let variables = [
        ("AWS_ENDPOINT_URL", endpoint),
        ("AWS_ACCESS_KEY_ID", "tester"),
        ("AWS_SECRET_ACCESS_KEY", "tester-secret"),
        ("AWS_REGION", "us-east-1"),
    ];
    variables.iter().fold(project, |project, (name, value)| project.with_variable(name, value))
}
