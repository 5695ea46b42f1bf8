//! The words that some keys take, as enums.

/// Declares an enum together with the word for each of its variants.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $word:literal),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $name { $($variant),+ }

        impl $name {
            pub const fn word(self) -> &'static str {
                match self { $(Self::$variant => $word),+ }
            }
        }

        impl $crate::format::Vocabulary for $name {
            const WORDS: &'static [&'static str] = &[$($word),+];

            fn parse(word: &str) -> Option<Self> {
                [$(Self::$variant),+].into_iter().find(|variant| variant.word() == word)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str(self.word())
            }
        }
    };
}
pub(crate) use words;

pub trait Vocabulary: Sized {
    const WORDS: &'static [&'static str];
    fn parse(word: &str) -> Option<Self>;
}

words!(ParameterType {
    Str = "str",
    Int = "int",
    Float = "float",
    Bool = "bool",
    ExternalFile = "external_file",
    InternalFile = "internal_file",
    StepOutput = "step_output",
});
