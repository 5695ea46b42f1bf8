//! The suite format as data. The first layer of rules and the JSON Schema are both read from here.

mod field;
pub mod keys;
pub mod spellings;
mod words;

pub use field::{Field, Located};
pub(crate) use words::words;
pub use words::{ParameterType, Vocabulary};

use cif::{BigDecimal, Number};

#[derive(Clone, Copy)]
pub struct Shape {
    /// How a message refers to it: "a case".
    pub noun: &'static str,
    pub keys: &'static [&'static [Key]],
}

pub struct Key {
    pub name: &'static str,
    pub kind: Kind,
    pub required: bool,
    pub doc: &'static str,
}

pub enum Kind {
    /// Text that is not empty.
    Name,
    /// Any scalar.
    Scalar,
    /// A scalar that a CIF value is held against.
    Expectation,
    /// One text, or a list of them.
    Texts,
    Bool,
    Number,
    /// A number, or `.inf` for an open end.
    Bound,
    /// A number that may have an uncertainty in brackets.
    Measurement,
    Word(&'static [&'static str]),
    /// A word that brings keys of its own.
    Choice(&'static [(&'static str, Shape)]),
    List(&'static Kind),
    NonEmptyList(&'static Kind),
    Object(&'static Shape),
    /// Keys of the author's choosing.
    Named(&'static Kind),
    /// The first kind, unless the value is a mapping.
    OrMap(&'static Kind, &'static Kind),
    /// The first kind, unless the value is a list.
    OrList(&'static Kind, &'static Kind),
}

pub const fn required(name: &'static str, kind: Kind, doc: &'static str) -> Key {
    Key { name, kind, required: true, doc }
}

pub const fn optional(name: &'static str, kind: Kind, doc: &'static str) -> Key {
    Key { name, kind, required: false, doc }
}

pub const DESCRIPTION: Key = optional(keys::DESCRIPTION, Kind::Scalar, "Free text.");

impl Shape {
    pub fn own_keys(&'static self) -> impl Iterator<Item = &'static Key> + Clone {
        self.keys.iter().copied().flatten()
    }

    pub fn choice(&'static self) -> Option<(&'static Key, &'static [(&'static str, Shape)])> {
        self.own_keys().find_map(|key| {
            if let Kind::Choice(variants) = key.kind { Some((key, variants)) } else { None }
        })
    }

    /// This shape and all that its choices lead to. With `nested`, also those of its values.
    pub fn family(&'static self, nested: bool) -> Vec<&'static Shape> {
        let mut shapes = vec![self];
        for key in self.own_keys() {
            let mut kind = &key.kind;
            while let Kind::List(inner)
            | Kind::NonEmptyList(inner)
            | Kind::Named(inner)
            | Kind::OrMap(_, inner)
            | Kind::OrList(_, inner) = kind
            {
                kind = inner;
            }
            match kind {
                Kind::Choice(variants) => {
                    shapes.extend(variants.iter().flat_map(|(_, shape)| shape.family(nested)))
                }
                Kind::Object(shape) if nested => shapes.extend(shape.family(nested)),
                _ => {}
            }
        }
        shapes
    }
}

impl Key {
    /// Whether nothing after the colon is as good as leaving the key out. Never so for a key that
    /// could narrow a check.
    pub fn may_be_blank(&self) -> bool {
        matches!(
            self.name,
            keys::DESCRIPTION
                | keys::MANUAL_PRECONDITION
                | keys::INPUT_PARAMETERS
                | keys::SETUP
                | keys::ENV
                | keys::MATRIX
        )
    }
}

impl Kind {
    /// The accepted words, if it takes a word.
    pub fn words(&self) -> impl Iterator<Item = &'static str> + Clone + use<> {
        let (words, variants): (&[_], &[_]) = match *self {
            Kind::Word(words) => (words, &[]),
            Kind::Choice(variants) => (&[], variants),
            _ => (&[], &[]),
        };
        words.iter().copied().chain(variants.iter().map(|(word, _)| *word))
    }
}

pub fn decimal(text: &str) -> Option<BigDecimal> {
    Number::parse(text.as_bytes())?.exact()
}

/// For YAML's `.inf` and `-.inf`, whether it is the positive one.
pub fn infinity(text: &str) -> Option<bool> {
    text.trim_start_matches(['+', '-']).eq_ignore_ascii_case(".inf").then(|| !text.starts_with('-'))
}
