//! The operators that a file lists, and the codes that refer to them.

use crate::operator::Operator;
use foldhash::HashSet;
use glam::IVec3;

#[derive(Debug, Clone, Default)]
pub struct Symmetry {
    /// Each with its id, or else its position.
    pub(crate) listed: Vec<(u32, Operator)>,
    pub(crate) unreadable: Vec<String>,
}

impl Symmetry {
    /// What `2_655`, `2`, `.` or an operator written out stands for.
    pub fn operator(&self, code: &[u8]) -> Option<Operator> {
        if code == b"." {
            return Some(Operator::IDENTITY);
        } else if code.contains(&b',') {
            return Operator::parse(code);
        }
        let code = str::from_utf8(code).ok()?.trim();
        let (number, cells) = code.split_once(['_', ' ']).unwrap_or((code, "555"));
        let &[k @ b'0'..=b'9', l @ b'0'..=b'9', m @ b'0'..=b'9'] = cells.as_bytes() else {
            return None;
        };
        let (number, cells) =
            (number.parse().ok()?, [k, l, m].map(|digit| i32::from(digit) - i32::from(b'5')));
        let operator = match self.listed.iter().find(|(id, _)| *id == number) {
            Some((_, operator)) => operator,
            None if self.listed.is_empty() && number == 1 => &Operator::IDENTITY,
            None => return None,
        };
        Some(operator.shifted(IVec3::from(cells)))
    }

    /// Each once, apart from lattice translations. The identity comes first, listed or not.
    pub(crate) fn distinct(&self) -> Vec<Operator> {
        let mut seen = HashSet::default();
        let reduced = self.listed.iter().map(|(_, operator)| operator.reduced());
        [Operator::IDENTITY]
            .into_iter()
            .chain(reduced)
            .filter(|operator| seen.insert(*operator))
            .collect()
    }

    pub(crate) fn set(&self) -> HashSet<Operator> {
        self.listed.iter().map(|(_, operator)| operator.reduced()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_applies_its_operator_as_written() {
        let listed = vec![(7, Operator::parse(b"x-1/2,-y,z").unwrap())];
        let symmetry = Symmetry { listed, unreadable: Vec::new() };
        let meant = |code: &str| symmetry.operator(code.as_bytes()).map(|found| found.to_string());
        assert_eq!(meant("7").unwrap(), "x-1/2,-y,z");
        assert_eq!([meant("7_654"), meant("7 654")].map(Option::unwrap), ["x+1/2,-y,z-1"; 2]);
        assert_eq!([meant("1_555"), meant("7_55"), meant("?")], [None, None, None]);
    }
}
