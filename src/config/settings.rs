//! Combines flags, the environment and the file, in that order, into the executor's settings.

use super::{Application, Backend, Config, Fingerprint, OneOrMany, Secret};
use crate::cli::ExecutionArgs;
use anyhow::{Context, Result, anyhow, bail, ensure};
use bytesize::ByteSize;
use executor::backend::{
    self, BackendChoice, BackendSettings, ContainerApplication, LocalApplication, Server, Simulator,
};
use executor::check::Detail;
use executor::process::CommandLine;
use executor::reuse::cache::{CacheSettings, Remote};
use executor::run::{Adjustments, Consent, KeptOutputs, Options, Selection, Settings};
use plan::file::Plan;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const DEFAULT_URL: &str = "http://127.0.0.1:11000";
const DEFAULT_CACHE: &str = "build/cache";
const DEFAULT_CACHE_SIZE: ByteSize = ByteSize::gib(2);
const DEFAULT_REPEATS: u64 = 10_000;
/// Someone at a debugger takes their time.
const FOREGROUND_TIMEOUT: Duration = Duration::from_secs(30 * 86_400);
/// Environment variables, and the headers that they fill.
const HEADER_VARIABLES: [(&str, &str); 3] = [
    ("QCRBOX_USER", "x-qcrbox-user"),
    ("QCRBOX_SERVICE_TOKEN", "x-qcrbox-service-token"),
    ("QCRBOX_COOKIE", "cookie"),
];

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

impl Config {
    /// Only the applications of this plan are looked at.
    pub fn settings(&self, args: &ExecutionArgs, plan: &Plan) -> Result<Settings> {
        let slugs: BTreeSet<_> = plan
            .suites()
            .iter()
            .flat_map(|suite| &suite.systems)
            .filter_map(|system| Some(system.application()?.0))
            .collect();
        let remote = args.remote_cache.clone().or_else(|| {
            let location = self.remote_cache.as_ref()?;
            Some(if location.contains("://") {
                location.clone()
            } else {
                self.resolve(location).to_string_lossy().into()
            })
        });
        ensure!(
            remote.is_some() || !args.remote_cache_write,
            "--remote-cache-write needs --remote-cache, or `remote_cache` in the configuration"
        );
        let reports = &args.reports;
        let sbml = self.sbml(args).context("the SBML settings")?;
        let cache_folder = self.cache_folder(args.cache_dir.as_deref());
        let folders = [cache_folder.clone(), crate::cli::DEFAULT_PLAN.into()]
            .into_iter()
            .chain(args.folders().map(PathBuf::from))
            .chain(remote.iter().map(PathBuf::from));
        let outputs: Vec<_> = crate::outputs::Outputs::of_execution(args)
            .paths()
            .map(PathBuf::from)
            .chain(folders)
            .collect();
        let mut applications = std::collections::BTreeMap::new();
        for (slug, application) in &self.applications {
            if slugs.contains(slug.as_str()) {
                applications.insert(
                    slug.clone(),
                    self.application(application, &outputs)
                        .with_context(|| format!("{}: `{slug}`", self.name()))?,
                );
            } else if let Some(near) = plan::text::nearest(
                slug,
                slugs.iter().filter(|near| !self.applications.contains_key(**near)),
            ) {
                // Its `cache: false` or its fingerprint would be silently unused.
                crate::console::remark(&plan::text::printable(&format!(
                    "warning: the configuration has `{slug}`, but the suites test `{near}`"
                )));
            }
        }
        let jobs = args
            .jobs
            .or(self.jobs)
            .or(std::thread::available_parallelism().ok())
            .map_or(1, usize::from);
        // A baseline is held against every single difference.
        let is_detailed = [&reports.report_json, &reports.html, &reports.baseline]
            .iter()
            .any(|path| path.is_some());
        let detail = if is_detailed { Detail::FOR_REPORTS } else { Detail::FOR_TERMINAL };
        let checks = executor::check::Options { repeats: sbml.repeats, detail };
        Ok(Settings {
            backends: BackendSettings {
                server: self.server(args)?,
                applications,
                sbml,
                containers: jobs,
                secret_variables: self.secret_variables(),
            },
            adjustments: self.adjustments(args)?,
            project: executor::reuse::Project { root: self.folder.clone(), outputs },
            cache: CacheSettings {
                folder: cache_folder,
                enabled: !args.no_cache && args.repeat.is_none(),
                max_bytes: self.cache_size()?.as_u64(),
                remote: remote
                    .map(|location| Remote { location, writable: args.remote_cache_write }),
            },
            selection: Selection {
                filters: args.filter.clone(),
                exclusions: args.exclude.clone(),
                tags: plan::TagFilter::default(),
                rerun_failed: args.rerun_failed,
                only: None,
                shard: args.shard,
            },
            options: Options {
                jobs,
                fail_fast: args.fail_fast,
                dry_run: args.dry_run,
                explain: args.explain || args.dry_run,
                deny_warnings: false,
                is_detailed,
                is_shard: args.shard.is_some(),
                kept_outputs: match (args.zip.is_some() || args.save_outputs.is_some(), args.debug)
                {
                    (true, _) => KeptOutputs::All,
                    (false, true) => KeptOutputs::OfRedCases,
                    (false, false) => KeptOutputs::None,
                },
                keeps_workings: args.debug,
                foreground: args.foreground.then(|| args.log_dir.join(new_folder_name())),
                consent: Consent::All,
                reference_updates: Vec::new(),
                checks,
            },
        })
    }

    fn adjustments(&self, args: &ExecutionArgs) -> Result<Adjustments> {
        let timeout = |seconds| {
            plan::Call::timeout(seconds)
                .context("the SBML settings: `timeout_seconds` must be above 0")
        };
        let sbml_timeout = self.sbml.timeout_seconds.map(timeout).transpose()?;
        let lists = [list(&self.sbml.unsupported_tags), args.unsupported_tag.clone()].concat();
        let tags =
            lists.iter().flat_map(|tags| tags.split([',', ' '])).filter(|tag| !tag.is_empty());
        Ok(Adjustments {
            timeout: args.timeout.or(args.foreground.then_some(FOREGROUND_TIMEOUT)),
            timeouts: sbml_timeout
                .map(|timeout| (plan::System::Sbml, timeout))
                .into_iter()
                .collect(),
            unsupported_tags: tags.map(String::from).collect(),
        })
    }

    fn secret_variables(&self) -> Vec<String> {
        let fixed =
            ["QCRBOX_API_URL", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];
        let of_headers = self.qcrbox_headers.values().filter_map(|secret| match secret {
            Secret::Variable { env } => Some(env.as_str()),
            Secret::Literal(_) => None,
        });
        fixed
            .into_iter()
            .chain(HEADER_VARIABLES.map(|(name, _)| name))
            .chain(of_headers)
            .map(String::from)
            .collect()
    }

    fn name(&self) -> String {
        self.path.as_deref().map(super::relative).unwrap_or_default().display().to_string()
    }

    pub fn cache_folder(&self, flag: Option<&Path>) -> PathBuf {
        flag.map(PathBuf::from)
            .or_else(|| self.cache_dir.as_ref().map(|folder| self.resolve(folder)))
            .unwrap_or_else(|| super::relative(&self.resolve(DEFAULT_CACHE)))
    }

    pub fn cache_size(&self) -> Result<ByteSize> {
        let parse = |size: &str| {
            size.parse().map_err(|_| {
                anyhow!(
                    "{}: `cache_max_size` cannot be `{size}`; write a size such as `500MB`",
                    self.name()
                )
            })
        };
        self.cache_max_size.as_deref().map_or(Ok(DEFAULT_CACHE_SIZE), parse)
    }

    fn server(&self, args: &ExecutionArgs) -> Result<Server> {
        let from_environment = variable("QCRBOX_API_URL").map_or_else(Vec::new, |url| vec![url]);
        let choices = [
            args.qcrbox_url.clone(),
            from_environment,
            list(&self.qcrbox_url),
            vec![DEFAULT_URL.into()],
        ];
        let mut server = Server {
            urls: choices.into_iter().find(|urls| !urls.is_empty()).unwrap_or_default(),
            ca_file: variable("QCRBOX_CA_FILE")
                .map(PathBuf::from)
                .or_else(|| self.qcrbox_ca_file.as_ref().map(|file| self.resolve(file))),
            ..Server::default()
        };
        for (header, secret) in &self.qcrbox_headers {
            let value = match secret {
                Secret::Literal(value) => value.clone(),
                Secret::Variable { env } => variable(env).with_context(|| format!("the header `{header}` needs the environment variable {env}, which is not set"))?,
            };
            server.headers.push((header.clone(), value));
        }
        for (name, header) in HEADER_VARIABLES {
            server.headers.extend(variable(name).map(|value| (header.into(), value)));
        }
        Ok(server)
    }

    fn application(
        &self,
        application: &Application,
        outputs: &[PathBuf],
    ) -> Result<backend::Application> {
        let Application { image, overlay, network, max_containers, .. } = application;
        let has_container_key =
            image.is_some() || overlay.is_some() || network.is_some() || max_containers.is_some();
        ensure!(
            application.backend == Backend::Container || !has_container_key,
            "it has keys that only `backend: container` takes"
        );
        let backend = match application.backend {
            Backend::Qcrbox => BackendChoice::Qcrbox,
            Backend::Container => BackendChoice::Container(self.container(application, outputs)?),
            Backend::Local => {
                let spec_path = self.resolve(application.spec.as_ref().context(
                    "`backend: local` needs `spec:` with the path of its config_*.yaml",
                )?);
                let python = application.python.as_deref().unwrap_or("python3").replace('\\', "/");
                let spec = crate::commands::init::read_spec(&super::relative(&spec_path))?;
                BackendChoice::Local(LocalApplication {
                    spec,
                    spec_path,
                    python: CommandLine { words: vec![python], folder: self.folder.clone() },
                })
            }
        };
        Ok(backend::Application {
            backend,
            fingerprint: self.fingerprint(&application.fingerprint)?,
            never_cache: application.cache.is_some_and(|flag| !flag.0),
        })
    }

    fn container(
        &self,
        application: &Application,
        outputs: &[PathBuf],
    ) -> Result<ContainerApplication> {
        let is_set = |flag: Option<super::Flag>| flag.is_some_and(|flag| flag.0);
        ensure!(
            application.spec.is_some() || !is_set(application.overlay),
            "`overlay` needs `spec`, beside which its files lie"
        );
        ensure!(
            application.python.is_none(),
            "a container runs its image's own Python; remove `python`"
        );
        let read_spec = |path: &Path| {
            let described = |finding: &plan::finding::Finding| {
                format!("line {}: {}", finding.line, finding.message)
            };
            compiler::spec::read_spec(path)
                .map_err(|findings| findings.iter().map(described).collect::<Vec<_>>().join("; "))
        };
        Ok(ContainerApplication {
            image: application.image.clone().context("`backend: container` needs `image`")?,
            engine: command_line(
                self.container_engine.as_ref().unwrap_or(&OneOrMany::One("docker".into())),
                &self.folder,
            )?,
            spec_path: application.spec.as_deref().map(|spec| self.resolve(spec)),
            overlays_sources: is_set(application.overlay),
            outputs: outputs.iter().filter_map(|path| plan::disk::real_path(path).ok()).collect(),
            is_of_tests,
            has_network: is_set(application.network),
            max_containers: application.max_containers,
            read_spec,
        })
    }

    fn fingerprint(
        &self,
        fingerprint: &Option<Fingerprint>,
    ) -> Result<Option<backend::Fingerprint>> {
        let Some(Fingerprint { value, files, command }) = fingerprint else { return Ok(None) };
        let command =
            command.as_ref().map(|command| command_line(command, &self.folder)).transpose()?;
        let (value, files) = (value.clone().filter(|value| !value.is_empty()), list(files));
        ensure!(
            value.is_some() || !files.is_empty() || command.is_some(),
            "its `fingerprint` is empty; give it a `value`, `files` or a `command`"
        );
        Ok(Some(backend::Fingerprint { value, files, command, folder: self.folder.clone() }))
    }

    fn sbml(&self, args: &ExecutionArgs) -> Result<backend::Sbml> {
        let sbml = &self.sbml;
        let flag =
            |text: &String| command_line(&OneOrMany::One(text.clone()), &std::env::current_dir()?);
        let simulator =
            match (&args.wrapper, &args.worker, &args.outputs, &sbml.wrapper, &sbml.worker) {
                (Some(wrapper), ..) => Some(Simulator::Wrapper(flag(wrapper)?)),
                (_, Some(worker), ..) if worker.contains("%n") => {
                    bail!("a worker takes no `%n`; did you mean --wrapper?")
                }
                (_, _, Some(file), ..) if file.is_file() => {
                    bail!("--outputs takes a folder; unpack {} first", file.display())
                }
                (_, Some(worker), ..) => Some(Simulator::Worker(flag(worker)?)),
                (_, _, Some(folder), ..) => Some(Simulator::Outputs(folder.clone())),
                (.., Some(_), Some(_)) => {
                    bail!("the configuration has both a `wrapper` and a `worker`; keep one")
                }
                (.., Some(wrapper), None) => {
                    Some(Simulator::Wrapper(command_line(wrapper, &self.folder)?))
                }
                (.., None, Some(worker)) => {
                    Some(Simulator::Worker(command_line(worker, &self.folder)?))
                }
                (.., None, None) => None,
            };
        let configured = sbml
            .wrapper
            .as_ref()
            .or(sbml.worker.as_ref())
            .map(|line| command_line(line, &self.folder))
            .transpose()?;
        // A fingerprint describes the simulator that it stands beside.
        let is_another = match (&simulator, configured) {
            (Some(Simulator::Wrapper(line) | Simulator::Worker(line)), Some(configured)) => {
                line.words != configured.words
            }
            (Some(Simulator::Outputs(_)) | None, _) | (_, None) => false,
        };
        Ok(backend::Sbml {
            simulator,
            fingerprint: self.fingerprint(&sbml.fingerprint)?.filter(|_| !is_another),
            repeats: args
                .stochastic_repeats
                .or(sbml.stochastic_repeats)
                .map_or(DEFAULT_REPEATS, u64::from),
            seed: args.stochastic_seed.or(sbml.stochastic_seed).unwrap_or(1),
        })
    }
}

/// Suites, the folder `references` beside one, and what earlier runs wrote.
fn is_of_tests(path: &Path) -> bool {
    if !path.is_dir() {
        return compiler::is_suite_file(path) || crate::outputs::is_ours(path);
    }
    let neighbours =
        || std::fs::read_dir(plan::disk::folder_of(path)).into_iter().flatten().flatten();
    path.join(plan::saved::INDEX).exists()
        || path.ends_with("references")
            && neighbours().any(|it| compiler::is_suite_file(&it.path()))
}

fn new_folder_name() -> String {
    format!("{}-foreground", humantime::format_rfc3339_millis(SystemTime::now())).replace(':', "")
}

fn list(written: &Option<OneOrMany>) -> Vec<String> {
    match written {
        None => Vec::new(),
        Some(OneOrMany::One(only)) => vec![only.clone()],
        Some(OneOrMany::Many(all)) => all.clone(),
    }
}

/// Text is split as a shell would split it, but no shell runs.
fn command_line(written: &OneOrMany, folder: &Path) -> Result<CommandLine> {
    let words = match written {
        OneOrMany::Many(words) => words.clone(),
        OneOrMany::One(text) => {
            // A program's path may hold spaces without being quoted.
            let (program, rest) = text.split_at(text.find(" %").unwrap_or(text.len()));
            let (program, rest) = if folder.join(program).is_file() {
                (Some(program.to_owned()), rest)
            } else {
                (None, &text[..])
            };
            program
                .into_iter()
                .chain(split(rest, cfg!(windows)).with_context(|| {
                    format!("the command `{text}` has a quote that is not closed")
                })?)
                .collect()
        }
    };
    ensure!(!words.is_empty(), "a command is empty; name a program");
    Ok(CommandLine { words, folder: folder.into() })
}

/// On Windows a backslash parts the folders of a path, and escapes nothing.
fn split(text: &str, keeps_backslashes: bool) -> Option<Vec<String>> {
    if !keeps_backslashes {
        return shlex::split(text);
    }
    let words = shlex::split(&text.replace('\\', "\0"))?;
    Some(words.iter().map(|word| word.replace('\0', "\\")).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_command_keeps_its_backslashes_on_windows() {
        let text = r#""C:\My Tools\sim.exe" \\host\w.py %o\"#;
        assert_eq!(
            super::split(text, true).unwrap(),
            [r"C:\My Tools\sim.exe", r"\\host\w.py", r"%o\"]
        );
        assert_eq!(super::split(r"my\ sim %o", false).unwrap(), ["my sim", "%o"]);
    }
}
