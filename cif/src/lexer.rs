//! The one definition of a CIF token.

use crate::error::{Fault, Located};
use crate::value::{Kind, Value};
use memchr::{memchr2, memchr3, memmem};

const MAX_LIST_DEPTH: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Version {
    V1,
    V2,
}

pub(crate) enum Token<'a> {
    Block(&'a [u8]),
    /// `save_`, with an empty name when it closes a frame.
    Frame(&'a [u8]),
    Loop,
    Name(&'a [u8]),
    Value(Value<'a>),
    End,
}

/// Control characters are refused before it starts, so every byte up to the space is a blank.
#[derive(Clone, Copy)]
pub(crate) struct Lexer<'a> {
    pub bytes: &'a [u8],
    pub version: Version,
    pub at: usize,
}

impl<'a> Lexer<'a> {
    /// The next token and its offset.
    pub fn token(&mut self) -> Result<(usize, Token<'a>), Located> {
        self.skip_blanks();
        let start = self.at;
        let token = self.unseparated_token(0)?;
        if !self.blank_at(self.at) {
            return Err(Located(self.at, Fault::MissingBlank));
        }
        Ok((start, token))
    }

    fn unseparated_token(&mut self, depth: usize) -> Result<Token<'a>, Located> {
        let start = self.at;
        let value = match self.bytes.get(start) {
            None => return Ok(Token::End),
            Some(b'_') => {
                return match self.word() {
                    [_] => Err(Located(start, Fault::Nameless("_"))),
                    name => Ok(Token::Name(name)),
                };
            }
            Some(&quote @ (b'\'' | b'"')) => self.quoted(quote)?,
            Some(b';') if self.starts_line(start) => self.text_field()?,
            Some(b'[' | b'{') if self.version == Version::V2 => self.list(depth)?,
            Some(b'[') => return Err(Located(start, Fault::ListInCif1)),
            Some(b'$' | b']') => return Err(self.reserved(start, 1)),
            Some(_) => return self.keyword_or_bare(),
        };
        Ok(Token::Value(value))
    }

    fn keyword_or_bare(&mut self) -> Result<Token<'a>, Located> {
        let start = self.at;
        match self.bytes.get(start..start + 5) {
            Some(head) if head.eq_ignore_ascii_case(b"data_") => {
                return Ok(Token::Block(&self.word()[5..]));
            }
            Some(head) if head.eq_ignore_ascii_case(b"save_") => {
                return Ok(Token::Frame(&self.word()[5..]));
            }
            _ => {}
        }
        let word = match self.version {
            Version::V1 => self.word(),
            Version::V2 => {
                self.take_while(|byte| byte > b' ' && !matches!(byte, b'[' | b']' | b'{' | b'}'))
            }
        };
        if word.eq_ignore_ascii_case(b"loop_") {
            Ok(Token::Loop)
        } else if word.eq_ignore_ascii_case(b"global_") && self.starts_line(start) {
            Err(Located(start, Fault::GlobalBlock))
        } else if word.is_empty()
            || word.eq_ignore_ascii_case(b"global_")
            || word.eq_ignore_ascii_case(b"stop_")
        {
            Err(self.reserved(start, word.len().max(1)))
        } else {
            Ok(Token::Value(Value::bare(word)))
        }
    }

    fn quoted(&mut self, quote: u8) -> Result<Value<'a>, Located> {
        let start = self.at;
        let unclosed = || Located(start, Fault::UnclosedQuote);
        let triple = [quote; 3];
        if self.version == Version::V2 && self.bytes[start..].starts_with(&triple) {
            let rest = &self.bytes[start + 3..];
            let length = memmem::find(rest, &triple).ok_or_else(unclosed)?;
            self.at += length + 6;
            return Ok(self.value(Kind::Quoted, &rest[..length]));
        }
        let mut end = start;
        loop {
            end += 1 + memchr3(quote, b'\n', b'\r', &self.bytes[end + 1..]).ok_or_else(unclosed)?;
            if self.bytes[end] != quote {
                return Err(unclosed());
            }
            if self.version == Version::V2 || self.blank_at(end + 1) {
                self.at = end + 1;
                return Ok(self.value(Kind::Quoted, &self.bytes[start + 1..end]));
            }
        }
    }

    fn text_field(&mut self) -> Result<Value<'a>, Located> {
        let rest = &self.bytes[self.at + 1..];
        let close = memchr::memchr_iter(b';', rest)
            .find(|&at| at > 0 && matches!(rest[at - 1], b'\n' | b'\r'))
            .ok_or(Located(self.at, Fault::UnclosedTextField))?;
        self.at += close + 2;
        let line_end = if rest[..close].ends_with(b"\r\n") { 2 } else { 1 };
        Ok(self.value(Kind::TextField, &rest[..close - line_end]))
    }

    /// A list or a table, checked all through and kept as one value.
    fn list(&mut self, depth: usize) -> Result<Value<'a>, Located> {
        let start = self.at;
        if depth == MAX_LIST_DEPTH {
            return Err(Located(start, Fault::TooDeep(MAX_LIST_DEPTH)));
        }
        let is_table = self.bytes[start] == b'{';
        let closer = if is_table { b'}' } else { b']' };
        self.at += 1;
        loop {
            self.skip_blanks();
            match self.bytes.get(self.at) {
                Some(&byte) if byte == closer => {
                    self.at += 1;
                    return Ok(self.value(Kind::List, &self.bytes[start..self.at]));
                }
                Some(_) if is_table => _ = self.table_key()?,
                _ => {}
            }
            if !matches!(self.unseparated_token(depth + 1)?, Token::Value(_)) {
                return Err(Located(start, Fault::UnclosedList));
            }
            if !self.blank_at(self.at) && self.bytes[self.at] != closer {
                return Err(Located(self.at, Fault::MissingBlank));
            }
        }
    }

    pub fn table_key(&mut self) -> Result<Value<'a>, Located> {
        let start = self.at;
        if let quote @ (b'\'' | b'"') = self.bytes[start] {
            let key = self.quoted(quote)?;
            if self.bytes.get(self.at) == Some(&b':') {
                self.at += 1;
                self.skip_blanks();
                return Ok(key);
            }
        }
        Err(Located(start, Fault::BadTableKey))
    }

    pub fn skip_blanks(&mut self) {
        loop {
            self.take_while(|byte| byte <= b' ');
            if self.bytes.get(self.at) != Some(&b'#') {
                return;
            }
            let rest = &self.bytes[self.at..];
            self.at += memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        }
    }

    fn word(&mut self) -> &'a [u8] {
        self.take_while(|byte| byte > b' ')
    }

    fn take_while(&mut self, keep: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = &self.bytes[self.at..];
        let length = rest.iter().position(|&byte| !keep(byte)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn starts_line(&self, at: usize) -> bool {
        at == 0 || matches!(self.bytes[at - 1], b'\n' | b'\r')
    }

    fn blank_at(&self, at: usize) -> bool {
        self.bytes.get(at).is_none_or(|&byte| byte <= b' ')
    }

    fn value(&self, kind: Kind, raw: &'a [u8]) -> Value<'a> {
        Value { raw, kind, may_be_prefixed: self.version == Version::V2 }
    }

    fn reserved(&self, start: usize, length: usize) -> Located {
        let word = String::from_utf8_lossy(&self.bytes[start..start + length]);
        Located(start, Fault::Reserved(word.into_owned()))
    }
}
