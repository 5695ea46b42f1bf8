//! Writes items as a CIF, in the version of the file that they came from.

use super::items::{Cell, Item};
use cif::Kind;
use std::collections::BTreeMap;

pub struct Writer {
    bytes: Vec<u8>,
    is_cif2: bool,
}

impl Writer {
    pub fn new(is_cif2: bool) -> Self {
        Writer { bytes: if is_cif2 { b"#\\#CIF_2.0\n".into() } else { Vec::new() }, is_cif2 }
    }

    pub fn container(&mut self, name: &str, is_frame: bool, items: &[Item]) {
        self.bytes.extend(format!("{}{name}\n", if is_frame { "save_" } else { "data_" }).bytes());
        let mut tables: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for item in items {
            match item.table {
                Some(table) => tables.entry(table).or_default().push(item),
                None => {
                    self.bytes.extend(item.name.bytes());
                    self.row([&item.cells[0]]);
                }
            }
        }
        for columns in tables.values() {
            self.bytes.extend(b"loop_\n");
            columns.iter().for_each(|column| self.bytes.extend(column.name.bytes().chain([b'\n'])));
            (0..columns[0].cells.len())
                .for_each(|row| self.row(columns.iter().map(|column| &column.cells[row])));
        }
        self.bytes.extend(if is_frame { &b"save_\n"[..] } else { b"" });
    }

    pub fn finish(self) -> Vec<u8> {
        self.bytes
    }

    fn row<'c>(&mut self, cells: impl IntoIterator<Item = &'c Cell<'c>>) {
        for cell in cells {
            self.bytes.push(b' ');
            match cell.value().kind() {
                Kind::Bare | Kind::List => self.bytes.extend(&*cell.text()),
                Kind::Quoted | Kind::TextField => self.text(&without_trailing_blanks(&cell.text())),
            }
        }
        self.bytes.push(b'\n');
    }

    fn text(&mut self, text: &[u8]) {
        let has = |part: &[u8]| memchr::memmem::find(text, part).is_some();
        let quote = [b'\'', b'"'].into_iter().find(|quote| !has(b"\n") && !has(&[*quote]));
        if let Some(quote) = quote {
            self.bytes.extend([&[quote], text, &[quote]].concat());
        } else if self.is_cif2 && (text.starts_with(b";") || has(b"\n;")) {
            // With a prefix, no line can end the field.
            self.bytes.extend(b"\n;>\\\n>");
            text.split(|&byte| byte == b'\n')
                .for_each(|line| self.bytes.extend([b"\n>", line].concat()));
            self.bytes.extend(b"\n;");
        } else {
            let opening: &[u8] = if text.starts_with(b";") { b"\n;" } else { b"\n;\n" };
            self.bytes.extend([opening, text, b"\n;"].concat());
        }
    }
}

fn without_trailing_blanks(text: &[u8]) -> Vec<u8> {
    let lines: Vec<_> =
        text.trim_ascii_end().split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end).collect();
    lines.join(&b'\n')
}
