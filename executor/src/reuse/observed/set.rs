//! A set of observations, as the cache stores it.

use plan::Digest;
use serde::{Deserialize, Serialize};

/// Sorted, so that the project's own files come first.
#[derive(Serialize, Deserialize)]
pub struct Set(pub Vec<Observation>);

#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub enum Observation {
    /// Relative if it is in the project.
    Path(String, State),
    /// Of all its variables together, so that it gives no single value away.
    Environment(Digest),
    /// It holds on a system where commands cannot be observed.
    NoneIsPossible,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum State {
    Absent,
    Folder,
    /// Of the names in it, and their kinds.
    Listing(Digest),
    Link(String),
    File {
        content: Digest,
        is_executable: bool,
    },
}

impl Observation {
    pub fn order(&self) -> Option<(bool, bool, &str, &State)> {
        match self {
            // A new file also changes the listing of its folder, and is the better thing to name.
            Observation::Path(path, state) => {
                Some((matches!(state, State::Listing(_)), path.starts_with('/'), path, state))
            }
            Observation::Environment(_) | Observation::NoneIsPossible => None,
        }
    }
}

impl Set {
    pub fn digest(&self) -> Digest {
        let mut parts: Vec<&[u8]> = Vec::with_capacity(self.0.len() * 3);
        for observation in &self.0 {
            parts.extend::<[&[u8]; 3]>(match observation {
                Observation::Path(path, State::Absent) => [b"absent", path.as_bytes(), b""],
                Observation::Path(path, State::Folder) => [b"folder", path.as_bytes(), b""],
                Observation::Path(path, State::Listing(names)) => {
                    [b"listing", path.as_bytes(), &names.0]
                }
                Observation::Path(path, State::Link(target)) => {
                    [b"link", path.as_bytes(), target.as_bytes()]
                }
                Observation::Path(path, State::File { content, is_executable: false }) => {
                    [b"file", path.as_bytes(), &content.0]
                }
                Observation::Path(path, State::File { content, is_executable: true }) => {
                    [b"program", path.as_bytes(), &content.0]
                }
                Observation::Environment(variables) => [b"environment", b"", &variables.0],
                Observation::NoneIsPossible => [b"unobserved", b"", b""],
            });
        }
        Digest::of_parts(parts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_digest_is_pinned_and_sees_the_execute_bit() {
        let set = |is_executable| {
            let file = State::File { content: Digest([1; 32]), is_executable };
            let paths = [
                file,
                State::Absent,
                State::Folder,
                State::Listing(Digest([2; 32])),
                State::Link("b".into()),
            ];
            Set(paths.map(|state| Observation::Path("a".into(), state)).into())
        };
        assert_eq!(set(true).digest().short(), "e362f7a27bd4");
        assert_ne!(set(true).digest(), set(false).digest());
    }
}
