//! One page that needs nothing else. The script builds it from the JSON report, as text nodes.

use super::Report;

pub fn html(report: &Report) -> String {
    // Inside a script element, only `<` could end it or start a comment.
    let data = super::json(report).replace('<', "\\u003c");
    let script = concat!(include_str!("figures.js"), include_str!("page.js"));
    format!(
        include_str!("page.html"),
        style = include_str!("page.css"),
        data = data,
        script = script
    )
}
