//! A `call_pattern`: a shell line with `{name}` placeholders, as Python's `str.format` reads it.

use std::iter::Peekable;
use std::str::Chars;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    Placeholder(Placeholder),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Placeholder {
    /// All that stands between the braces, such as `x` or `x:.2f`.
    pub field: String,
    pub quoting: Quoting,
}

/// The shell quotes that the pattern puts around a placeholder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    None,
    Single,
    Double,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("a brace has no partner")]
pub struct LoneBrace;

impl Placeholder {
    /// The parameter or output that it stands for.
    pub fn name(&self) -> &str {
        leading_name(&self.field)
    }

    /// Its own name, and those inside its format spec, as in `{x:.{digits}f}`.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.field.split('{').map(leading_name)
    }

    /// Whether it asks for more than `str()` of the value.
    pub fn is_formatted(&self) -> bool {
        self.field != self.name()
    }

    /// `{x!r}` outside quotes, where the quotes that Python adds protect the value from the shell.
    pub fn quotes_itself(&self) -> bool {
        self.quoting == Quoting::None && self.field.strip_prefix(self.name()) == Some("!r")
    }

    /// Whether the shell would split or rewrite a value that is pasted in here, as the server does.
    pub fn disturbs(&self, value: &str) -> bool {
        match self.quoting {
            _ if self.quotes_itself() => {
                let is_escaped = value.contains(|c: char| c == '\\' || c.is_control());
                is_escaped || value.contains('\'') && value.contains(['"', '$', '`'])
            }
            Quoting::None => {
                value.is_empty()
                    || value.contains(|c: char| c.is_whitespace() || "'\"\\$`;&|<>()*?".contains(c))
                    || value.starts_with(['#', '~'])
            }
            Quoting::Single => value.contains('\''),
            Quoting::Double => value.contains(['"', '$', '`', '\\']),
        }
    }
}

fn leading_name(field: &str) -> &str {
    field.split(['.', '[', '!', ':', '}']).next().unwrap_or_default()
}

/// Line breaks and runs of white space become one space, as when QCrBox loads a spec.
pub fn parse(pattern: &str) -> Result<Vec<Piece>, LoneBrace> {
    let line = pattern.replace("\\\n", " ").split_whitespace().collect::<Vec<_>>().join(" ");
    let mut pieces = Vec::new();
    let mut text = String::new();
    // The open quotes and substitutions, innermost last. A `$(` starts quoting afresh.
    let mut open = Vec::new();
    let mut chars = line.chars().peekable();
    while let Some(c) = chars.next() {
        match (c, open.last().copied()) {
            ('{' | '}', _) if chars.next_if_eq(&c).is_some() => {}
            ('}', _) => return Err(LoneBrace),
            ('{', innermost) => {
                let quoting = match innermost {
                    Some('\'') => Quoting::Single,
                    Some('"') => Quoting::Double,
                    _ => Quoting::None,
                };
                pieces.push(Piece::Text(std::mem::take(&mut text)));
                pieces.push(Piece::Placeholder(Placeholder { field: field(&mut chars)?, quoting }));
                continue;
            }
            ('\'' | '"' | '`', Some(innermost)) if innermost == c => drop(open.pop()),
            (')', Some('(')) => drop(open.pop()),
            (_, Some('\'')) => {}
            ('\\', _) => {
                text.push(c);
                text.extend(chars.next_if(|&next| next != '{' && next != '}'));
                continue;
            }
            ('(', innermost) if innermost != Some('"') || text.ends_with('$') => open.push(c),
            ('\'', Some('"')) => {}
            ('\'' | '"' | '`', _) => open.push(c),
            _ => {}
        }
        text.push(c);
    }
    pieces.push(Piece::Text(text));
    Ok(pieces)
}

/// Reads up to the brace that closes a placeholder. A format spec may hold further ones.
fn field(chars: &mut Peekable<Chars>) -> Result<String, LoneBrace> {
    let (mut field, mut depth) = (String::new(), 0);
    loop {
        let c = chars.next().ok_or(LoneBrace)?;
        match c {
            '}' if depth == 0 => return Ok(field),
            '}' => depth -= 1,
            '{' => depth += 1,
            _ => {}
        }
        field.push(c);
    }
}

pub fn placeholders(pieces: &[Piece]) -> impl Iterator<Item = &Placeholder> {
    pieces.iter().filter_map(|piece| match piece {
        Piece::Placeholder(placeholder) => Some(placeholder),
        Piece::Text(_) => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(pattern: &str) -> Vec<Placeholder> {
        placeholders(&parse(pattern).unwrap()).cloned().collect()
    }

    #[test]
    fn a_format_spec_is_not_part_of_the_name() {
        let found = found("run {a} {b:.2f} {c!r} {d:>{width}} {e[0]} {{f}}");
        let names: Vec<_> = found.iter().flat_map(Placeholder::names).collect();
        assert_eq!(names, ["a", "b", "c", "d", "width", "e"]);
        let formatted: Vec<_> = found.iter().map(Placeholder::is_formatted).collect();
        assert_eq!(formatted, [false, true, true, true, true]);
    }

    #[test]
    fn a_lone_brace_is_refused_as_python_refuses_it() {
        for pattern in ["echo {a", "echo a}", "echo {a:{b}"] {
            assert_eq!(parse(pattern), Err(LoneBrace), "{pattern}");
        }
    }

    #[test]
    fn quotes_decide_what_the_shell_would_change() {
        let found = found(r#"{a} '{a}' "{a}" "$(cat {a})" {a!r}"#);
        let disturbed = |value| found.iter().map(|each| each.disturbs(value)).collect::<Vec<_>>();
        assert_eq!(disturbed("two words"), [true, false, false, true, false]);
        assert_eq!(disturbed("it's $HOME"), [true; 5]);
    }
}
