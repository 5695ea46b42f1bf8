//! Finds the names in a list that have come before.

use super::Text;
use foldhash::HashMap;
use plan::finding::Span;

pub struct Repeat<'a> {
    /// Its place in the list.
    pub index: usize,
    pub again: Text<'a>,
    pub first: Span,
}

/// Nearly every list is a handful of keys, for which hashing costs more than comparing.
const FEW: usize = 12;

pub fn repeats<'a>(texts: impl Iterator<Item = Text<'a>> + Clone) -> Vec<Repeat<'a>> {
    let mut after_the_few: HashMap<&str, Span> = HashMap::default();
    let mut repeats = Vec::new();
    for (index, again) in texts.clone().enumerate() {
        let among_the_few = texts.clone().take(index.min(FEW)).find(|text| text.text == again.text);
        let first = match among_the_few {
            Some(first) => Some(first.span),
            None if index < FEW => None,
            None => after_the_few.get(again.text).copied(),
        };
        match first {
            Some(first) => repeats.push(Repeat { index, again, first }),
            None if index >= FEW => drop(after_the_few.insert(again.text, again.span)),
            None => {}
        }
    }
    repeats
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_repeat_points_at_the_first_in_short_and_long_lists() {
        let names: Vec<_> = (0..30).chain([1, 20, 20]).map(|number| number.to_string()).collect();
        let texts = names.iter().zip(0..).map(|(text, start)| Text {
            text,
            quoted: false,
            span: Span { start, end: start },
        });
        let found: Vec<_> =
            repeats(texts).iter().map(|each| (each.index, each.first.start)).collect();
        assert_eq!(found, [(30, 1), (31, 20), (32, 20)]);
    }
}
