//! A `call_pattern`: a shell line with `{name}` placeholders, as Python's `str.format` reads it.

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    Placeholder { name: String, quoting: Quoting },
}

/// The shell quotes that the pattern puts around a placeholder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    None,
    Single,
    Double,
}

impl Quoting {
    /// Whether the shell would split or rewrite a value that is pasted in here, as the server does.
    pub fn disturbs(self, value: &str) -> bool {
        match self {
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

/// Line breaks and runs of white space become one space, as when QCrBox loads a spec.
pub fn parse(pattern: &str) -> Vec<Piece> {
    let line = pattern.replace("\\\n", " ").split_whitespace().collect::<Vec<_>>().join(" ");
    let mut pieces = Vec::new();
    let mut text = String::new();
    // The open quotes and substitutions, innermost last. A `$(` starts quoting afresh.
    let mut open = Vec::new();
    let mut chars = line.chars().peekable();
    while let Some(c) = chars.next() {
        match (c, open.last().copied()) {
            ('{' | '}', _) if chars.next_if_eq(&c).is_some() => {}
            ('{', innermost) => {
                let name = chars.by_ref().take_while(|&c| c != '}').collect();
                let quoting = match innermost {
                    Some('\'') => Quoting::Single,
                    Some('"') => Quoting::Double,
                    _ => Quoting::None,
                };
                pieces.extend([
                    Piece::Text(std::mem::take(&mut text)),
                    Piece::Placeholder { name, quoting },
                ]);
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
    pieces
}

pub fn placeholders(pattern: &str) -> impl Iterator<Item = (String, Quoting)> {
    parse(pattern).into_iter().filter_map(|piece| match piece {
        Piece::Placeholder { name, quoting } => Some((name, quoting)),
        Piece::Text(_) => None,
    })
}
