//! A `cli_command`. Values travel as shell variables, so the shell never parses them.

use super::Call;
use crate::outcome::{Completed, Trouble};
use crate::process::{self, Launcher, platform};
use crate::settings::CommandLine;
use crate::stop::Deadline;
use plan::spec::pattern::{Piece, Quoting};
use serde_json::Value as Json;

pub fn run(
    pieces: &[Piece],
    call: &Call,
    launcher: &Launcher,
    deadline: Deadline,
) -> Result<Completed, Trouble> {
    let (mut assignments, mut line, mut values) = (String::new(), String::new(), Vec::new());
    for piece in pieces.iter().cloned() {
        match piece {
            Piece::Text(text) => line += &text,
            Piece::Placeholder(placeholder) => {
                let (name, quoting) = (placeholder.field, placeholder.quoting);
                let value = call.arguments.get(&name).ok_or_else(|| {
                    Trouble::Error(format!("the `call_pattern` uses the unknown name `{name}`"))
                })?;
                let text = as_python_prints(value);
                // A plain word is pasted in as on the server, so that it also works in `$(( ))`.
                if !text.is_empty()
                    && text
                        .bytes()
                        .all(|byte| byte.is_ascii_alphanumeric() || b"_.+-".contains(&byte))
                {
                    line += &text;
                    continue;
                }
                values.push(text);
                let number = values.len();
                assignments += &format!("qcrbox_{number}=${{{number}}}; ");
                line += &match quoting {
                    Quoting::None => format!("\"${{qcrbox_{number}}}\""),
                    Quoting::Double => format!("${{qcrbox_{number}}}"),
                    Quoting::Single => format!("'\"${{qcrbox_{number}}}\"'"),
                };
            }
        }
    }
    let shell = CommandLine { words: vec![platform::SHELL.into()], folder: call.folder.into() };
    let arguments = ["-c".into(), format!("{assignments}set --; {line}"), "sh".into()];
    let finished = process::run(launcher.command(&shell, &arguments)?.args(values), deadline)?;
    Ok(Completed::ended(finished.failure()?).with_streams(finished.streams))
}

/// Python's `str()` of an argument.
pub fn as_python_prints(value: &Json) -> String {
    match value {
        Json::String(text) => text.clone(),
        Json::Bool(flag) => if *flag { "True" } else { "False" }.into(),
        Json::Number(number) if number.is_f64() => {
            // Rust switches to an exponent at the same sizes, but writes `1e-7` for `1e-07`.
            let text = format!("{:?}", number.as_f64().unwrap_or_default());
            match text
                .split_once('e')
                .and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?)))
            {
                Some((digits, power)) => format!("{digits}e{power:+03}"),
                None => text,
            }
        }
        other => other.to_string(),
    }
}

/// Whatever in a pattern could name a file or a program, apart from the files that it writes to.
pub fn words(pieces: &[Piece]) -> Vec<String> {
    let pattern: String = pieces
        .iter()
        .map(|piece| match piece {
            Piece::Text(text) => text,
            Piece::Placeholder(_) => "{}",
        })
        .collect();
    let redirection =
        plan::text::regex(r#">\s*("[^"]*"|'[^']*'|[^\s;&|<>()]+)"#).expect("it is valid");
    let read = String::from_utf8_lossy(&redirection.replace_all(pattern.as_bytes(), &b" "[..]))
        .into_owned();
    let bare = read.split(|c: char| c.is_whitespace() || ";&|<>()'\"`".contains(c));
    bare.chain(read.split(['\'', '"'])).filter(|word| !word.is_empty()).map(String::from).collect()
}
