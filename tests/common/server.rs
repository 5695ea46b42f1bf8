//! The servers that QCrBox tests run against: our fake, and the independent stand-in, each in both
//! generations. They take the same applications and the same control requests.

pub use super::http::{call, reply, serve};

use super::{Value, fake_registry, json, shared};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

pub struct Server {
    pub url: String,
    pub is_latest: bool,
    process: Option<Child>,
}

/// A loopback address where nothing listens. Port 1 is never given out as a free port.
pub fn closed_url() -> String {
    "http://127.0.0.1:1".into()
}

fn applications() -> Value {
    let input = json!({"name": "input_cif", "dtype": "QCrBox.cif_data_file"});
    let plain = |name, dtype| json!({"name": name, "dtype": dtype});
    let echo = json!({"kind": "echo", "parameter": "input_cif"});
    let several = json!([
        {"artifact": "interactive_structure", "filename": "a_view.cif", "text": "data_view\n_x.y view\n"},
        {"artifact": "text", "filename": "report.txt", "text": "R1 = 0.031\n"},
    ]);
    let outputs: Value = [json!({"parameter": "input_cif", "filename": "result.cif"})]
        .iter()
        .chain(several.as_array().unwrap())
        .cloned()
        .collect();
    let commands = json!([
        {"name": "echo", "parameters": [input], "behaviour": echo},
        {"name": "slow", "parameters": [input, plain("seconds", "float")], "behaviour": echo, "duration": {"argument": "seconds"}},
        {"name": "early", "parameters": [input], "behaviour": echo, "duration": 0.1, "early_status": true},
        {"name": "named", "parameters": [input, plain("output_cif_name", "QCrBox.output_cif")], "behaviour": echo},
        {"name": "several", "parameters": [input], "behaviour": {"kind": "several", "outputs": outputs}},
        {"name": "crash", "parameters": [], "behaviour": {"kind": "fail", "message": "it diverged"}, "cli": true},
        {"name": "broken", "parameters": [], "behaviour": {"kind": "fail", "message": "no module glue", "stage": "launch"}},
        {"name": "pair", "parameters": [plain("a", "QCrBox.cif_data_file"), plain("z", "QCrBox.cif_data_file")], "behaviour": {"kind": "echo", "parameter": "a"}},
        {"name": "silent", "parameters": [], "behaviour": {"kind": "none"}},
        {"name": "typed", "parameters": [plain("text", "str"), plain("count", "int"), plain("ratio", "float"), plain("flag", "bool")], "behaviour": {"kind": "none"}},
    ]);
    ["demo", "other"]
        .iter()
        .map(|slug| json!({"slug": slug, "version": "1", "commands": commands}))
        .collect()
}

impl Server {
    pub fn fake(is_latest: bool) -> Self {
        Server::fake_with(applications(), is_latest)
    }

    pub fn fake_with(applications: Value, is_latest: bool) -> Self {
        Server { url: fake_registry::start(applications, is_latest), is_latest, process: None }
    }

    pub fn stand_in(applications: Value, is_latest: bool) -> Option<Self> {
        Server::stand_in_with(
            json!({"applications": applications, "timing": {"no_reply": 0.3}}),
            is_latest,
        )
    }

    pub fn stand_in_with(settings: Value, is_latest: bool) -> Option<Self> {
        let script = shared("qcrbox/stand_in_registry.py")?;
        let config = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&config, settings.to_string()).unwrap();
        let mut command = Command::new("python3");
        command
            .arg(script)
            .arg(config.path())
            .args(["--generation", if is_latest { "latest" } else { "2025" }]);
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Some(Server { url, is_latest, process: Some(process) })
    }

    /// Runs a test on every kind of server at once, and then checks that each was left clean.
    pub fn each(test: impl Fn(&Server) + Sync) {
        let stand_ins = [false, true]
            .into_iter()
            .map_while(|is_latest| Server::stand_in(applications(), is_latest));
        let servers: Vec<_> =
            [false, true].map(Server::fake).into_iter().chain(stand_ins).collect();
        std::thread::scope(|scope| {
            for server in &servers {
                let name = format!(
                    "{} {}",
                    if server.process.is_some() { "stand-in" } else { "fake" },
                    if server.is_latest { "latest" } else { "2025" }
                );
                let run = || {
                    test(server);
                    server.assert_clean();
                };
                std::thread::Builder::new().name(name).spawn_scoped(scope, run).unwrap();
            }
        });
    }

    pub fn get(&self, path: &str) -> Value {
        serde_json::from_str(&call(&self.url, "GET", path, "")).unwrap()
    }

    pub fn send(&self, method: &str, path: &str, body: Value) -> Value {
        serde_json::from_str(&call(&self.url, method, path, &body.to_string())).unwrap_or_default()
    }

    pub fn control(&self, what: &str, body: Value) {
        assert_eq!(self.send("POST", &format!("/_control/{what}"), body)["error"], Value::Null);
    }

    pub fn clear_faults(&self) {
        self.send("DELETE", "/_control/faults", Value::Null);
    }

    /// A new build of `demo`, whose `echo` leaves no output.
    pub fn break_echo(&self) {
        self.control(
            "rebuild",
            json!({"slug": "demo", "commands": {"echo": {"behaviour": {"kind": "none"}}}}),
        );
    }

    pub fn stat(&self, name: &str) -> u64 {
        self.get("/_control/stats")[name].as_u64().unwrap()
    }

    pub fn calculations(&self) -> Vec<Value> {
        self.get("/api/calculations")["payload"]["calculations"].as_array().unwrap().clone()
    }

    pub fn await_running(&self) -> Value {
        let running = || {
            self.calculations().into_iter().rfind(|calculation| calculation["status"] == "running")
        };
        super::wait_until("a command runs", || {
            self.stat("calculations_running") > 0 && running().is_some()
        });
        running().unwrap()
    }

    /// Deletes what a test expects to be left, and returns how many datasets that was.
    pub fn sweep(&self) -> usize {
        let datasets = self.get("/api/datasets")["payload"]["datasets"].as_array().unwrap().clone();
        for dataset in &datasets {
            self.send(
                "DELETE",
                &format!("/api/datasets/{}", dataset["qcrbox_dataset_id"].as_str().unwrap()),
                Value::Null,
            );
        }
        datasets.len()
    }

    #[track_caller]
    pub fn assert_clean(&self) {
        assert_eq!(
            ["datasets_alive", "data_files_alive", "calculations_running"]
                .map(|name| self.stat(name)),
            [0; 3],
            "left on the server"
        );
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some(process) = &mut self.process {
            let _ = process.kill();
            let _ = process.wait();
        }
    }
}
