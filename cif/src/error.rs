//! Why and where a file is not a CIF.

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {fault}")]
pub struct Error {
    pub line: usize,
    pub column: usize,
    pub fault: Fault,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("control character 0x{0:02X} is not allowed in a CIF")]
    ControlCharacter(u8),
    #[error("the file is UTF-16; save it as UTF-8")]
    Utf16,
    #[error("the file is empty: it has no data block")]
    Empty,
    #[error("CIF 2.0 must be UTF-8")]
    NotUtf8,
    #[error("this quote is not closed")]
    UnclosedQuote,
    #[error("this text field is not closed by a line that starts with `;`")]
    UnclosedTextField,
    #[error("this list or table is not closed")]
    UnclosedList,
    #[error("lists and tables may nest {0} deep at most")]
    TooDeep(usize),
    #[error("a table entry must start with a quoted key and a colon")]
    BadTableKey,
    #[error("a blank must separate this from the value before it")]
    MissingBlank,
    #[error("`{0}` is reserved here; put the value in quotes")]
    Reserved(String),
    #[error("a `global_` block is STAR, not CIF; remove it, or make it a `data_` block")]
    GlobalBlock,
    #[error("a list needs `#\\#CIF_2.0` as the first line; text that starts with `[` needs quotes")]
    ListInCif1,
    #[error("expected a `data_` line before this")]
    OutsideBlock,
    #[error("`{0}` needs a name after it")]
    Nameless(&'static str),
    #[error("`{0}` occurs twice")]
    Duplicate(String),
    #[error("`{0}` has no value")]
    MissingValue(String),
    #[error("this value has no data name; text with spaces needs quotes")]
    StrayValue,
    #[error("this loop has no data names")]
    LoopWithoutNames,
    #[error("this loop has {values} values, which do not fill rows of {names}")]
    LoopCount { names: usize, values: usize },
    #[error("a save frame must be opened once and closed by `save_`")]
    UnbalancedFrame,
}

/// A fault at a byte offset. Lines are counted only once there is something to report.
#[derive(Debug)]
pub(crate) struct Located(pub usize, pub Fault);

impl Located {
    pub fn within(self, bytes: &[u8]) -> Error {
        let before = &bytes[..self.0.min(bytes.len())];
        let ends_line = |&at: &usize| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n');
        let line = 1 + memchr::memchr2_iter(b'\n', b'\r', before).filter(ends_line).count();
        let line_start = memchr::memrchr2(b'\n', b'\r', before).map_or(0, |at| at + 1);
        let column = 1 + String::from_utf8_lossy(&before[line_start..]).chars().count();
        Error { line, column, fault: self.1 }
    }
}
