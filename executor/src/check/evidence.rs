//! What checks look at. A file is read and parsed only when one asks for it, and then once.

use crate::outcome::{Failure, Outcome, Seen, Verdict};
use cif::{Aliases, Block, Document};
use foldhash::HashMap;
use plan::file::PlanError;
use plan::{Digest, Notation, Place, Reference};
use std::borrow::Cow;
use std::cell::OnceCell;

/// The error is any verdict but a pass.
pub(super) type Answer<T = Seen> = Result<T, Verdict>;

pub type Reader<'a> = dyn Fn(&Digest) -> Result<Cow<'a, [u8]>, PlanError> + 'a;

/// What the command line says about checking.
#[derive(Clone, Copy)]
pub struct Options {
    /// The number of runs behind a stochastic result.
    pub repeats: u64,
    pub detail: Detail,
}

/// How much evidence a failure comes with.
#[derive(Clone, Copy)]
pub struct Detail {
    /// How many differences of each kind are listed.
    pub rows: usize,
    pub has_pictures: bool,
}

impl Detail {
    pub const FOR_TERMINAL: Detail = Detail { rows: 12, has_pictures: false };
    pub const FOR_REPORTS: Detail = Detail { rows: 100_000, has_pictures: true };
}

pub struct Evidence<'a> {
    pub outcome: &'a Outcome,
    /// Reads an output, a stream, a reference or an expected result.
    pub read: &'a Reader<'a>,
    /// Finds the content of one of the action's file arguments, by its name.
    pub argument: &'a dyn Fn(&str) -> Option<Digest>,
    pub options: Options,
}

/// The outputs and streams of an outcome.
pub(super) struct Files<'a> {
    pub evidence: &'a Evidence<'a>,
    contents: HashMap<Digest, OnceCell<Cow<'a, [u8]>>>,
}

impl<'a> Files<'a> {
    pub fn new(evidence: &'a Evidence<'a>) -> Self {
        let contents = evidence.outcome.contents().map(|content| (content.digest, OnceCell::new()));
        Files { evidence, contents: contents.collect() }
    }

    pub fn detail(&self) -> Detail {
        self.evidence.options.detail
    }

    /// `digest` is one of the outcome's.
    pub fn bytes(&self, digest: &Digest) -> Answer<&[u8]> {
        let cell = &self.contents[digest];
        if let Some(bytes) = cell.get() {
            return Ok(bytes);
        }
        let bytes = self.stored(digest)?;
        Ok(cell.get_or_init(|| bytes))
    }

    pub fn output(&self, name: Option<&str>) -> Answer<&[u8]> {
        self.bytes(&self.digest_of(name)?)
    }

    /// Any file, which is not kept.
    pub fn stored(&self, digest: &Digest) -> Answer<Cow<'a, [u8]>> {
        (self.evidence.read)(digest).map_err(|error| Verdict::Unanswerable(error.to_string()))
    }

    pub fn reference(&self, reference: &Reference) -> Answer<Cow<'a, [u8]>> {
        let digest =
            reference.content().or_else(|| (self.evidence.argument)(&reference.argument()?));
        let absent = || {
            format!("the reference {reference} does not exist; `run --update-references` writes it")
        };
        self.stored(&digest.ok_or_else(|| Verdict::Unanswerable(absent()))?)
    }

    pub fn aliases(&self, notation: Notation) -> Answer<Aliases> {
        Ok(match notation {
            Notation::Any { dictionary: Some(table) } => {
                Aliases::new(&String::from_utf8_lossy(&self.stored(&table)?))
            }
            Notation::Any { dictionary: None } | Notation::Exact => Aliases::default(),
        })
    }

    fn digest_of(&self, output: Option<&str>) -> Answer<Digest> {
        Ok(self.evidence.outcome.output(output).map_err(Failure::new)?.content.digest)
    }
}

/// The outputs as CIFs.
pub(super) struct Documents<'f, 'a> {
    pub files: &'f Files<'a>,
    parsed: HashMap<Digest, OnceCell<Result<Document<'f>, cif::Error>>>,
}

impl<'f, 'a> Documents<'f, 'a> {
    pub fn new(files: &'f Files<'a>) -> Self {
        Documents {
            files,
            parsed: files.contents.keys().map(|digest| (*digest, OnceCell::new())).collect(),
        }
    }

    /// An output that is absent, empty or malformed fails every CIF check.
    pub fn blocks(&self, place: &Place) -> Answer<&[Block<'f>]> {
        let digest = self.files.digest_of(place.output.as_deref())?;
        let bytes = self.files.bytes(&digest)?;
        match self.parsed[&digest].get_or_init(|| Document::parse_nonempty(bytes)) {
            Ok(document) => Ok(blocks(document, place.block.as_deref(), "output")?),
            Err(fault) => {
                Err(Failure::new(format!("the output is not a valid CIF: {fault}")).into())
            }
        }
    }
}

pub(super) fn parse_reference<'b>(bytes: &'b [u8], reference: &Reference) -> Answer<Document<'b>> {
    Document::parse_nonempty(bytes).map_err(|fault| {
        Verdict::Unanswerable(format!("the reference {reference} is not a valid CIF: {fault}"))
    })
}

/// A reference of one block may call it what it likes.
pub(super) fn reference_blocks<'d, 'f>(
    reference: &'d Document<'f>,
    place: &Place,
) -> Answer<&'d [Block<'f>]> {
    Ok(blocks(
        reference,
        place.block.as_deref().filter(|_| reference.blocks().len() > 1),
        "reference",
    )?)
}

/// The named block, or else all of them.
pub(super) fn blocks<'d, 'f>(
    document: &'d Document<'f>,
    name: Option<&str>,
    owner: &str,
) -> Result<&'d [Block<'f>], Box<Failure>> {
    let Some(name) = name else { return Ok(document.blocks()) };
    document.block(name).map(std::slice::from_ref).ok_or_else(|| {
        let names: Vec<_> = document.blocks().iter().map(Block::name).collect();
        let help = plan::text::suggestion(name, names.iter().map(|name| &**name), "it has");
        Failure::new(format!("the {owner} has no block `{name}`")).help(Some(help))
    })
}
