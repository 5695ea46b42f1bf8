//! The command line that reruns one case of this run.

use super::Cli;
use clap::CommandFactory;

/// The options that say what is tested, and where. Any other selects cases or writes files.
const KEPT: [&str; 22] = [
    "config",
    "spec",
    "var",
    "application-version",
    "allow-path",
    "test-location",
    "deny-warnings",
    "level",
    "qcrbox-url",
    "timeout",
    "cache-dir",
    "no-cache",
    "remote-cache",
    "wrapper",
    "worker",
    "outputs",
    "unsupported-tag",
    "stochastic-repeats",
    "stochastic-seed",
    "output",
    "log-dir",
    "trace",
];

/// Without the filter that picks the case.
pub fn start() -> Option<String> {
    let words: Option<Vec<_>> =
        std::env::args_os().skip(1).map(|word| word.into_string().ok()).collect();
    shortened(&words?)
}

fn shortened(words: &[String]) -> Option<String> {
    let cli = Cli::command();
    let command = words.iter().find_map(|word| cli.find_subcommand(word))?;
    let (mut kept, mut words) = (vec!["qcrbox-suite".to_owned()], words.iter());
    while let Some(word) = words.next() {
        let is_named = |option: &&clap::Arg| match word.strip_prefix("--") {
            Some(long) => option.get_long() == long.split('=').next(),
            None => word
                .strip_prefix('-')
                .is_some_and(|short| option.get_short() == short.chars().next()),
        };
        let Some(option) = command.get_arguments().find(is_named).filter(|_| word.starts_with('-'))
        else {
            kept.push(word.split("::").next()?.into());
            continue;
        };
        let is_bare = if word.starts_with("--") { !word.contains('=') } else { word.len() == 2 };
        let takes_next =
            is_bare && option.get_action().takes_values() && !option.is_require_equals_set();
        let whole = [word].into_iter().chain(takes_next.then(|| words.next()).flatten());
        kept.extend(
            whole
                .filter(|_| option.get_long().is_some_and(|long| KEPT.contains(&long)))
                .map(|word| without_password(word)),
        );
    }
    shlex::try_join(kept.iter().map(String::as_str)).ok()
}

fn without_password(word: &str) -> String {
    match word.split_once("://").and_then(|(start, rest)| Some((start, rest.rsplit_once('@')?.1))) {
        Some((start, host)) => format!("{start}://{host}"),
        None => word.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_what_is_tested_and_drops_selections_reports_and_passwords() {
        let line = "run 'my suites/a.yaml::b' -j 2 -q --shard 1/2 --var=x=1 --html r.html --qcrbox-url http://u:p@h:1 --update-references";
        let kept = shortened(&shlex::split(line).unwrap()).unwrap();
        assert_eq!(kept, "qcrbox-suite run 'my suites/a.yaml' '--var=x=1' --qcrbox-url http://h:1");
    }
}
