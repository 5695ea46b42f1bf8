//! One page that needs nothing else. The script builds it from the JSON report, as text nodes.

use super::Report;
use std::io::{self, Write};

pub fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    const DATA: &str = "\0";
    // Each uses only those before it.
    let script = concat!(
        include_str!("elements.js"),
        include_str!("tables.js"),
        include_str!("plots.js"),
        include_str!("vectors.js"),
        include_str!("structure.js"),
        include_str!("address.js"),
        include_str!("case.js"),
        include_str!("list.js"),
        include_str!("overview.js"),
        include_str!("page.js"),
    );
    let page = format!(
        include_str!("page.html"),
        style = include_str!("page.css"),
        data = DATA,
        script = script
    );
    let (before, after) = page.split_once(DATA).expect("the page has a place for its data");
    out.write_all(before.as_bytes())?;
    serde::Serialize::serialize(
        report,
        &mut serde_json::Serializer::with_formatter(&mut *out, InScript),
    )?;
    out.write_all(after.as_bytes())
}

/// Inside a script element, only `<` could end it or start a comment.
struct InScript;

impl serde_json::ser::Formatter for InScript {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        let mut pieces = fragment.split('<');
        out.write_all(pieces.next().unwrap_or_default().as_bytes())?;
        pieces.try_for_each(|piece| write!(out, "\\u003c{piece}"))
    }
}
