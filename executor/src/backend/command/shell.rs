//! A `cli_command`. Values travel as shell variables, so the shell never parses them.

use super::bridge::{Bridge, BridgeError};
use super::call::{Call, as_python_prints};
use crate::process::Deadline;
use plan::spec::pattern::{self, Piece, Placeholder, Quoting};

/// The text of each placeholder in turn. Python itself applies any format spec.
pub fn texts(
    pieces: &[Piece],
    call: &Call,
    mut bridge: Option<&mut Bridge>,
    deadline: Deadline,
) -> Result<Vec<String>, BridgeError> {
    let text =
        |placeholder: &Placeholder| match (&mut bridge, call.arguments.get(placeholder.name())) {
            // The shell would take Python's quotes off again.
            (Some(bridge), _) if placeholder.is_formatted() && !placeholder.quotes_itself() => {
                let formatted = bridge.format(&placeholder.field, call, deadline)?;
                // Outside quotes, the shell would drop its padding.
                Ok(if placeholder.quoting == Quoting::None {
                    formatted.trim_matches(' ').into()
                } else {
                    formatted
                })
            }
            (_, value) => Ok(value.map(as_python_prints).unwrap_or_default()),
        };
    pattern::placeholders(pieces).map(text).collect()
}

/// The shell, its script and the positional parameters of that.
pub fn command_line(pieces: &[Piece], texts: Vec<String>) -> Vec<String> {
    let (mut assignments, mut line, mut values) = (String::new(), String::new(), Vec::new());
    let mut texts = texts.into_iter();
    for piece in pieces {
        let (text, quoting) = match piece {
            Piece::Placeholder(placeholder) => {
                (texts.next().unwrap_or_default(), placeholder.quoting)
            }
            Piece::Text(text) => {
                line += text;
                continue;
            }
        };
        // A plain word is pasted in as on the server, so that it also works in `$(( ))`.
        if !text.is_empty()
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.+-".contains(&byte))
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
    let shell =
        ["/bin/sh".into(), "-c".into(), format!("{assignments}set --; {line}"), "sh".into()];
    shell.into_iter().chain(values).collect()
}

/// For reading, and never for a shell. A placeholder past the end of `texts` becomes `{}`.
pub fn as_text(pieces: &[Piece], texts: &[String]) -> String {
    let mut texts = texts.iter().map(String::as_str);
    let filled = pieces.iter().map(|piece| match piece {
        Piece::Text(text) => text.as_str(),
        Piece::Placeholder(_) => texts.next().unwrap_or("{}"),
    });
    filled.collect()
}

/// Whatever in a pattern could name a file or a program, apart from the files that it writes to.
pub fn words(pieces: &[Piece]) -> Vec<String> {
    let line = as_text(pieces, &[]);
    let redirection =
        plan::text::regex(r#">\s*("[^"]*"|'[^']*'|[^\s;&|<>()]+)"#).expect("it is valid");
    let read =
        String::from_utf8_lossy(&redirection.replace_all(line.as_bytes(), &b" "[..])).into_owned();
    let bare = read.split(|c: char| c.is_whitespace() || ";&|<>()'\"`".contains(c));
    bare.chain(read.split(['\'', '"'])).filter(|word| !word.is_empty()).map(String::from).collect()
}
