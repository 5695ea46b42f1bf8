//! The chemical elements.

use foldhash::HashMap;
use std::sync::LazyLock;

/// Each symbol with its covalent radius in pm, rounded to 5. Bonds are found with a wide margin.
const TABLE: &str = "H 30 D 30 He 30 Li 130 Be 95 B 85 C 75 N 70 O 65 F 60 Ne 60 Na 165 Mg 140 Al 120 Si 110 \
    P 105 S 105 Cl 100 Ar 105 K 205 Ca 175 Sc 170 Ti 160 V 155 Cr 140 Mn 150 Fe 140 Co 140 Ni 125 Cu 130 \
    Zn 120 Ga 120 Ge 120 As 120 Se 120 Br 120 Kr 115 Rb 220 Sr 195 Y 190 Zr 175 Nb 165 Mo 155 Tc 145 \
    Ru 145 Rh 140 Pd 140 Ag 145 Cd 145 In 140 Sn 140 Sb 140 Te 140 I 140 Xe 140 Cs 245 Ba 215 La 205 \
    Ce 205 Pr 205 Nd 200 Pm 200 Sm 200 Eu 200 Gd 195 Tb 195 Dy 190 Ho 190 Er 190 Tm 190 Yb 185 Lu 185 \
    Hf 175 Ta 170 W 160 Re 150 Os 145 Ir 140 Pt 135 Au 135 Hg 130 Tl 145 Pb 145 Bi 150 Po 140 At 150 \
    Rn 150 Fr 260 Ra 220 Ac 215 Th 205 Pa 200 U 195 Np 190 Pu 185 Am 180 Cm 170 Bk 170 Cf 170 Es 170";

/// In a label in capitals, these are more often an atom's place in a residue than an element.
const RESIDUE_NAMES: [&str; 9] = ["CA", "CD", "CE", "HE", "HF", "HG", "HO", "ND", "NE"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Element {
    symbol: &'static str,
    picometres: u16,
}

impl Element {
    /// In any letter case.
    pub fn from_symbol(symbol: &str) -> Option<Element> {
        fn key(symbol: &str) -> Option<[u8; 2]> {
            match *symbol.as_bytes() {
                [only] => Some([only.to_ascii_lowercase(), 0]),
                [first, second] => Some([first, second].map(|letter| letter.to_ascii_lowercase())),
                _ => None,
            }
        }
        static BY_SYMBOL: LazyLock<HashMap<[u8; 2], Element>> = LazyLock::new(|| {
            let words: Vec<_> = TABLE.split_whitespace().collect();
            let entry = |pair: &[&'static str]| {
                Some((
                    key(pair[0])?,
                    Element { symbol: pair[0], picometres: pair[1].parse().ok()? },
                ))
            };
            words.chunks(2).filter_map(entry).collect()
        });
        BY_SYMBOL.get(&key(symbol)?).copied()
    }

    /// From a type such as `Fe3+`.
    pub(crate) fn of_type(text: &str) -> Option<Element> {
        let letters = leading_letters(text);
        // A program that has lost a value writes these, and means neither N nor Na.
        if ["none", "nan", "null"].iter().any(|word| letters.eq_ignore_ascii_case(word)) {
            return None;
        }
        [2, 1].into_iter().find_map(|length| Element::from_symbol(letters.get(..length)?))
    }

    /// A guess, for a file without types.
    pub(crate) fn of_label(label: &str) -> Option<Element> {
        match label.get(..2) {
            Some(start) if RESIDUE_NAMES.contains(&start) => Element::from_symbol(&start[..1]),
            _ => Element::of_type(label),
        }
    }

    pub fn symbol(self) -> &'static str {
        self.symbol
    }

    pub fn is_hydrogen(self) -> bool {
        matches!(self.symbol, "H" | "D")
    }

    /// Deuterium is a hydrogen too.
    pub fn covers(self, other: Element) -> bool {
        self == other || self.symbol == "H" && other.is_hydrogen()
    }

    /// In Å.
    pub fn covalent_radius(self) -> f64 {
        f64::from(self.picometres) / 100.0
    }
}

fn leading_letters(text: &str) -> &str {
    &text[..text.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(text.len())]
}

impl std::fmt::Display for Element {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.symbol)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_and_labels_give_their_elements() {
        let types = ["Fe3+", "O2-", "CA", "Ow", "Q", "None"]
            .map(|text| Element::of_type(text).map(Element::symbol));
        assert_eq!(types, [Some("Fe"), Some("O"), Some("Ca"), Some("O"), None, None]);
        let labels = ["CL1", "CA", "Ca1", "H1A", "é"]
            .map(|text| Element::of_label(text).map(Element::symbol));
        assert_eq!(labels, [Some("Cl"), Some("C"), Some("Ca"), Some("H"), None]);
    }
}
