//! A compact QCrBox registry with the traps of the real one, and faults on request.

use super::http::{Request, reply, serve};
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

#[derive(Default)]
struct Registry {
    is_latest: bool,
    /// As configured, and with `inbox`, which is null while no container runs.
    applications: Vec<Value>,
    /// Each file's listing and content, by its id.
    files: BTreeMap<String, (Value, Vec<u8>)>,
    calculations: Vec<Value>,
    /// By slug: the calculation's index, its command and when it ends.
    running: BTreeMap<String, (usize, Value, Instant)>,
    /// As they were sent, since the order of arguments matters.
    invocation_bodies: Vec<String>,
    faults: Vec<Value>,
    counts: BTreeMap<String, u64>,
}

fn new_id(kind: &str) -> String {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    format!("qcrbox_{kind}_0x{:x}", NEXT.fetch_add(1, Relaxed))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn ok(payload: Value) -> Vec<u8> {
    reply(
        200,
        "application/json",
        json!({"status": "success", "payload": payload}).to_string().as_bytes(),
    )
}

fn refuse(status: u16, message: &str) -> Vec<u8> {
    reply(
        status,
        "application/json",
        json!({"status": "error", "error": {"message": message}}).to_string().as_bytes(),
    )
}

pub fn start(applications: Value, is_latest: bool) -> String {
    let mut registry =
        Registry { is_latest, applications: list(&applications).into(), ..Registry::default() };
    registry
        .applications
        .iter_mut()
        .filter(|application| application["inbox"].is_null())
        .for_each(|application| application["inbox"] = new_id("inbox").into());
    let registry = Mutex::new(registry);
    serve(move |request| {
        let id = request
            .path
            .split('/')
            .find(|part| part.starts_with("qcrbox_"))
            .unwrap_or("?")
            .to_owned();
        let route = format!("{} {}", request.method, request.path.replace(&id, "{id}"));
        let fault = registry.lock().unwrap().take_fault(&route);
        if route.ends_with("/stop") && registry.lock().unwrap().runs_cli(&id) {
            // The real server takes 30 s to fail at this. No client may wait for it.
            std::thread::sleep(Duration::from_secs(600));
        }
        let kind = text(&fault["kind"]);
        let takes_effect = fault["after_effect"].as_bool().unwrap_or(kind != "status");
        let handle = || registry.lock().unwrap().handle(&route, &id, &request, kind == "lose");
        let answer = takes_effect.then(handle);
        std::thread::sleep(Duration::from_secs_f64(fault["seconds"].as_f64().unwrap_or(0.0)));
        match (kind, fault["status"].as_u64().unwrap_or(500) as u16) {
            ("status", 500) => refuse(500, "There has been an unspecified error"),
            ("status", status) => reply(status, "text/html", b"<html>proxy</html>"),
            ("empty", _) => ok(json!({"calculations": []})),
            ("drop", _) => Vec::new(),
            ("truncate", _) => answer.unwrap_or_else(handle).split_last().unwrap().1.into(),
            _ => answer.unwrap_or_else(handle),
        }
    })
}

impl Registry {
    fn take_fault(&mut self, route: &str) -> Value {
        self.faults.retain(|fault| fault["count"] != 0);
        let Some(fault) = self.faults.iter_mut().find(|fault| fault["route"] == route) else {
            return Value::Null;
        };
        let counter = if fault["skip"].as_u64().unwrap_or(0) > 0 { "skip" } else { "count" };
        fault[counter] = (fault[counter].as_u64().unwrap_or(1) - 1).into();
        if counter == "skip" { Value::Null } else { fault.clone() }
    }

    fn runs_cli(&self, id: &str) -> bool {
        self.running.values().any(|(index, command, _)| {
            self.calculations[*index]["calculation_id"] == id && command["cli"] == true
        })
    }

    fn count(&mut self, name: &str) {
        *self.counts.entry(name.into()).or_default() += 1;
    }

    fn handle(&mut self, route: &str, id: &str, request: &Request, lose: bool) -> Vec<u8> {
        self.finish_due();
        self.count(route);
        let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let calculation =
            self.calculations.iter().position(|calculation| calculation["calculation_id"] == id);
        match (route, calculation) {
            ("GET /api/applications", _) => ok(
                json!({"applications": self.applications.iter().map(|application| self.listing(application)).collect::<Value>()}),
            ),
            ("GET /api/container-instances", _) if self.is_latest => {
                let instance = |application: &Value| {
                    let status = if self.running.contains_key(text(&application["slug"])) {
                        "busy"
                    } else {
                        "idle"
                    };
                    let listed = json!({"id": 1, "private_inbox": application["inbox"], "application_slug": application["slug"], "application_version": application["version"], "status": status});
                    vec![listed; application["containers"].as_u64().unwrap_or(1) as usize]
                };
                ok(
                    json!({"container_instances": self.applications.iter().filter(|application| !application["inbox"].is_null()).flat_map(instance).collect::<Value>()}),
                )
            }
            ("POST /api/commands", _) => {
                self.invocation_bodies.push(String::from_utf8_lossy(&request.body).into());
                self.invoke(body, lose)
            }
            ("GET /api/calculations", _) => ok(json!({"calculations": self.calculations})),
            ("GET /api/calculations/{id}", Some(index)) => {
                ok(json!({"calculations": [self.calculations[index]]}))
            }
            ("POST /api/calculations/{id}/stop", Some(index)) => {
                let was_running =
                    self.running.extract_if(.., |_, running| running.0 == index).count() > 0;
                if was_running {
                    self.count("stops");
                    self.publish(index, json!({"status": "successful"}));
                }
                ok(
                    json!({"calculations": [{"error_msg": if was_running { "" } else { "Client is not busy" }}]}),
                )
            }
            ("POST /api/datasets", _) => {
                let start =
                    request.body.windows(4).position(|window| window == b"\r\n\r\n").unwrap();
                let end = request.body.windows(4).rposition(|window| window == b"\r\n--").unwrap();
                let head = String::from_utf8_lossy(&request.body[..start]);
                let dataset = new_id("ds");
                self.count("uploads");
                self.add_file(
                    &dataset,
                    head.split('"').nth(3).unwrap(),
                    &Value::Null,
                    request.body[start + 4..end].into(),
                );
                ok(json!({"datasets": [self.datasets()[&dataset]]}))
            }
            ("GET /api/datasets", _) => {
                ok(json!({"datasets": self.datasets().into_values().collect::<Value>()}))
            }
            ("GET /api/datasets/{id}", _) if self.datasets().contains_key(id) => {
                ok(json!({"datasets": [self.datasets()[id]]}))
            }
            ("GET /api/data-files/{id}/download", _) if self.files.contains_key(id) => {
                reply(200, "application/octet-stream", &self.files[id].1)
            }
            ("DELETE /api/datasets/{id}", _) => {
                match self.files.extract_if(.., |_, file| file.0["dataset"] == id).count() {
                    0 => refuse(500, "There has been an unspecified error"),
                    _ => reply(204, "text/plain", b""),
                }
            }
            _ if request.path.starts_with("/_control/") => {
                reply(200, "application/json", self.control(route, body).to_string().as_bytes())
            }
            _ => refuse(404, "Not Found"),
        }
    }

    fn control(&mut self, route: &str, body: Value) -> Value {
        match route {
            "POST /_control/faults" => self.faults.push(body),
            "DELETE /_control/faults" => self.faults.clear(),
            "POST /_control/rebuild" | "POST /_control/restart" => {
                for application in self.applications.iter_mut().filter(|application| {
                    body["slug"].is_null() || body["slug"] == application["slug"]
                }) {
                    application["inbox"] =
                        if body["containers"] == 0 { Value::Null } else { new_id("inbox").into() };
                    application["containers"] = body["containers"].clone();
                    self.running.remove(text(&application["slug"]));
                    for command in application["commands"].as_array_mut().unwrap() {
                        let changes = body["commands"][text(&command["name"])].as_object().cloned();
                        command.as_object_mut().unwrap().extend(changes.unwrap_or_default());
                    }
                }
            }
            _ => {}
        }
        let count = |name: &str| self.counts.get(name).copied().unwrap_or(0);
        json!({
            "invocation_bodies": self.invocation_bodies, "requests": self.counts, "invocations": self.calculations.len(), "uploads": count("uploads"), "stops": count("stops"),
            "busy_refusals": count("busy_refusals"), "peak_concurrency": count("peak"), "datasets_alive": self.datasets().len(),
            "data_files_alive": self.files.len(), "calculations_running": self.running.len(),
        })
    }

    /// The latest generation declares the output's name, where the older takes it as a parameter.
    fn declared(&self, command: &Value) -> [Map<String, Value>; 2] {
        let mut declared = [Map::new(), Map::new()];
        for parameter in list(&command["parameters"]) {
            declared[usize::from(self.is_latest && parameter["dtype"] == "QCrBox.output_cif")]
                .insert(text(&parameter["name"]).into(), parameter.clone());
        }
        declared
    }

    fn listing(&self, application: &Value) -> Value {
        let command = |command: &Value| json!({"name": command["name"], "implemented_as": if command["cli"] == true { "cli_command" } else { "python_callable" }, "parameters": self.declared(command)[0], "outputs": self.declared(command)[1]});
        json!({"slug": application["slug"], "version": application["version"], "commands": list(&application["commands"]).iter().map(command).collect::<Value>()})
    }

    fn invoke(&mut self, mut call: Value, lose: bool) -> Vec<u8> {
        let slug = text(&call["application_slug"]).to_owned();
        let application =
            self.applications.iter().find(|application| application["slug"] == slug).unwrap();
        let command = list(&application["commands"])
            .iter()
            .find(|command| command["name"] == call["command_name"])
            .unwrap()
            .clone();
        if !self.declared(&command)[0]
            .keys()
            .eq(call["command_arguments"].as_object().unwrap().keys())
        {
            return refuse(400, "Failed to invoke command due to incorrect request");
        } else if application["inbox"].is_null() {
            return if self.is_latest {
                refuse(503, "No running container")
            } else {
                refuse(400, "No response from server")
            };
        } else if self.running.contains_key(&slug) {
            self.count("busy_refusals");
            return refuse(500, "The client 'x' is not available to execute the command request");
        }
        let (id, index) = (new_id("calc"), self.calculations.len());
        let seconds = command["duration"]
            .as_f64()
            .or(call["command_arguments"][text(&command["duration"]["argument"])].as_f64());
        (call["calculation_id"], call["client_private_inbox"], call["status_events"]) =
            (json!(id), application["inbox"].clone(), json!([]));
        self.calculations.push(call);
        self.publish(index, json!({"status": "submitted"}));
        if command["behaviour"]["stage"] == "launch" {
            self.publish(index, json!({"status": "failed", "extra_info": {"error_msg": command["behaviour"]["message"]}}));
        } else if !lose {
            self.publish(index, json!({"status": if command["early_status"] == true { "successful" } else { "running" }}));
            self.running.insert(
                slug,
                (index, command, Instant::now() + Duration::from_secs_f64(seconds.unwrap_or(0.0))),
            );
            let peak = self.counts.entry("peak".into()).or_default();
            *peak = (*peak).max(self.running.len() as u64);
        }
        ok(json!({"calculation_id": id}))
    }

    fn finish_due(&mut self) {
        for (_, (index, command, _)) in self
            .running
            .extract_if(.., |_, running| running.2 <= Instant::now())
            .collect::<Vec<_>>()
        {
            if command["strands"] == true {
                continue;
            }
            let behaviour = &command["behaviour"];
            let mut event = json!({"status": if behaviour["kind"] == "fail" { "failed" } else { "successful" }, "stderr": "not implemented yet"});
            if self.is_latest && command["cli"] == true {
                let returncode = i32::from(behaviour["kind"] == "fail");
                (event["stderr"], event["extra_info"]) =
                    (behaviour["message"].clone(), json!({"returncode": returncode}));
            }
            let outputs = if behaviour["kind"] == "echo" {
                std::slice::from_ref(behaviour)
            } else {
                list(&behaviour["outputs"])
            };
            let dataset = new_id("ds");
            for output in outputs.iter().take(if self.is_latest { usize::MAX } else { 1 }) {
                let input =
                    self.files.get(text(
                        &self.calculations[index]["command_arguments"][text(&output["parameter"])]
                            ["data_file_id"],
                    ));
                let (name, content) = input
                    .map_or((String::new(), text(&output["text"]).into()), |(file, content)| {
                        (text(&file["filename"]).into(), content.clone())
                    });
                self.add_file(
                    &dataset,
                    output["filename"].as_str().unwrap_or(&name),
                    &output["artifact"],
                    content,
                );
                event["output_dataset_id"] = json!(dataset);
            }
            self.publish(index, event);
        }
    }

    fn publish(&mut self, index: usize, event: Value) {
        self.calculations[index]["status"] = event["status"].clone();
        self.calculations[index]["status_events"].as_array_mut().unwrap().push(event);
    }

    fn add_file(&mut self, dataset: &str, filename: &str, kind: &Value, content: Vec<u8>) {
        let id = new_id("df");
        self.files.insert(id.clone(), (json!({"qcrbox_file_id": id, "dataset": dataset, "filename": filename, "kind": kind}), content));
    }

    fn datasets(&self) -> BTreeMap<String, Value> {
        let mut datasets = BTreeMap::new();
        for (file, _) in self.files.values() {
            let dataset = datasets
                .entry(text(&file["dataset"]).into())
                .or_insert_with(|| json!({"qcrbox_dataset_id": file["dataset"]}));
            dataset["data_files"][text(&file["filename"])] = file.clone();
        }
        datasets
    }
}
