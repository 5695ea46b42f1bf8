//! Checks the structure of a file and builds its sparse index.

use crate::document::{Block, Checkpoint, Document, Table};
use crate::error::{Error, Fault, Located};
use crate::lexer::{Lexer, Token, Version};
use crate::name::fold_name;
use crate::scan;
use fearless_simd::Level;
use foldhash::HashSet;
use std::borrow::Cow;

/// Reaching any value of a loop means skipping about this many bytes at most.
const CHECKPOINT_BYTES: usize = 4096;

impl<'a> Document<'a> {
    /// The grammar allows a file without blocks, but as an input or an output it is of no use.
    pub fn parse_nonempty(file: &'a [u8]) -> Result<Self, Error> {
        let document = Self::parse(file)?;
        if document.blocks.is_empty() {
            Err(Located(0, Fault::Empty).within(file))
        } else {
            Ok(document)
        }
    }

    pub fn parse(file: &'a [u8]) -> Result<Self, Error> {
        if file.starts_with(b"\xFF\xFE") || file.starts_with(b"\xFE\xFF") {
            return Err(Located(0, Fault::Utf16).within(file));
        }
        let bytes = file.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(file);
        let bytes = bytes.trim_ascii_end().strip_suffix(b"\x1A").unwrap_or(bytes);
        let version = match bytes.strip_prefix(b"#\\#CIF_2.0") {
            Some(rest) if rest.first().is_none_or(u8::is_ascii_whitespace) => Version::V2,
            _ => Version::V1,
        };
        let lexer = Lexer { bytes, version, at: 0 };
        let level = Level::new();
        let mut parser =
            Parser { lexer, level, blocks: Vec::new(), frame: None, headings: HashSet::default() };
        let faults = [bad_byte(level, bytes, version), parser.run().err()];
        match faults.into_iter().flatten().min_by_key(|fault| fault.0) {
            Some(first) => Err(first.within(bytes)),
            None => Ok(Document { blocks: parser.blocks }),
        }
    }
}

fn bad_byte(level: Level, bytes: &[u8], version: Version) -> Option<Located> {
    let control = scan::first_control(level, bytes);
    if version == Version::V2
        && let Err(error) = str::from_utf8(&bytes[..control.unwrap_or(bytes.len())])
    {
        return Some(Located(error.valid_up_to(), Fault::NotUtf8));
    }
    control.map(|at| Located(at, Fault::ControlCharacter(bytes[at])))
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    level: Level,
    blocks: Vec<Block<'a>>,
    /// An open save frame and its offset.
    frame: Option<(usize, Block<'a>)>,
    /// Block names (under 0) and frame names (under their block's number, from 1).
    headings: HashSet<(usize, Cow<'a, [u8]>)>,
}

type Positioned<'a> = (usize, Token<'a>);

impl<'a> Parser<'a> {
    fn run(&mut self) -> Result<(), Located> {
        let mut next = self.lexer.token()?;
        loop {
            let (at, token) = next;
            if let (Token::End | Token::Block(_), Some((opened, _))) = (&token, &self.frame) {
                return Err(Located(*opened, Fault::UnbalancedFrame));
            }
            match token {
                Token::End => return Ok(()),
                Token::Block([]) => return Err(Located(at, Fault::Nameless("data_"))),
                Token::Block(name) => {
                    let block = self.open(at, 0, name)?;
                    self.blocks.push(block);
                }
                _ if self.blocks.is_empty() => return Err(Located(at, Fault::OutsideBlock)),
                Token::Frame(name) if name.is_empty() == self.frame.is_none() => {
                    return Err(Located(at, Fault::UnbalancedFrame));
                }
                Token::Frame([]) => {
                    let closed = self.frame.take().map(|(_, frame)| frame);
                    self.container().frames.extend(closed);
                }
                Token::Frame(name) => {
                    self.frame = Some((at, self.open(at, self.blocks.len(), name)?))
                }
                Token::Name(name) => self.item(at, name)?,
                Token::Value(_) => return Err(Located(at, Fault::StrayValue)),
                Token::Loop => {
                    next = self.table(at)?;
                    continue;
                }
            }
            next = self.lexer.token()?;
        }
    }

    fn open(&mut self, at: usize, scope: usize, name: &'a [u8]) -> Result<Block<'a>, Located> {
        if !self.headings.insert((scope, fold_name(name))) {
            return Err(Located(at, Fault::Duplicate(lossy(name))));
        }
        Ok(Block::new(name, self.lexer, self.level))
    }

    fn container(&mut self) -> &mut Block<'a> {
        match &mut self.frame {
            Some((_, frame)) => frame,
            None => self.blocks.last_mut().expect("tokens outside a block are refused"),
        }
    }

    fn declare(&mut self, at: usize, name: &'a [u8], position: usize) -> Result<(), Located> {
        if self.container().declare(name, position) {
            Ok(())
        } else {
            Err(Located(at, Fault::Duplicate(lossy(name))))
        }
    }

    fn item(&mut self, at: usize, name: &'a [u8]) -> Result<(), Located> {
        self.declare(at, name, 0)?;
        let (start, Token::Value(_)) = self.lexer.token()? else {
            return Err(Located(at, Fault::MissingValue(lossy(name))));
        };
        let end = self.lexer.at;
        self.container().tables.push(Table {
            start,
            end,
            width: 1,
            rows: 1,
            checkpoints: Vec::new(),
        });
        Ok(())
    }

    /// Reads a loop and returns the token after it.
    fn table(&mut self, keyword: usize) -> Result<Positioned<'a>, Located> {
        let mut width = 0;
        let mut next = self.lexer.token()?;
        while let (at, Token::Name(name)) = next {
            self.declare(at, name, width)?;
            width += 1;
            next = self.lexer.token()?;
        }
        if width == 0 {
            return Err(Located(keyword, Fault::LoopWithoutNames));
        }
        let start = next.0;
        let mut checkpoints = Vec::new();
        let mut due = start + CHECKPOINT_BYTES;
        let mut values = 0;
        while let Token::Value(_) = next.1 {
            values += 1;
            loop {
                if self.lexer.at >= due {
                    checkpoints.push(Checkpoint { offset: self.lexer.at, values });
                    due = self.lexer.at + CHECKPOINT_BYTES;
                }
                let run = scan::dull_run(self.level, &self.lexer.bytes[self.lexer.at..]);
                self.lexer.at += run.length;
                values += run.count;
                if run.count == 0 {
                    break;
                }
            }
            next = self.lexer.token()?;
        }
        if values % width != 0 {
            return Err(Located(keyword, Fault::LoopCount { names: width, values }));
        }
        self.container().tables.push(Table {
            start,
            end: next.0,
            width,
            rows: values / width,
            checkpoints,
        });
        Ok(next)
    }
}

fn lossy(name: &[u8]) -> String {
    String::from_utf8_lossy(name).into_owned()
}
