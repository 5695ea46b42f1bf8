//! Reads the wanted columns of a results file. No cell is ever taken for 0.

use plan::text::short;

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    /// It is not a table of numbers, which is an error.
    #[error("{0}")]
    Unreadable(String),
    /// It is one, but lacks something, which is a failure.
    #[error("{0}")]
    Incomplete(String),
}

pub struct Table {
    /// Empty for a flux balance case.
    pub time: Vec<f64>,
    /// In the order of the variables.
    pub columns: Vec<Vec<f64>>,
    pub rows: usize,
}

impl Table {
    pub fn read(bytes: &[u8], variables: &[String], has_time: bool) -> Result<Table, Problem> {
        let text = encoding_rs::UTF_8.decode(bytes).0;
        let commented = commented_header(&text, variables);
        let skipped = commented.unwrap_or_else(|| title_lines(&text, variables));
        let text = text.splitn(skipped + 1, '\n').last().unwrap_or_default();
        let text = if commented.is_some() { text.trim_start_matches('#') } else { text };
        let first_line = text
            .lines()
            .find(|line| !line.trim().is_empty() && !line.starts_with('#'))
            .unwrap_or_default();
        let delimiter = [b';', b'\t'].into_iter().find(|&byte| {
            first_line.trim().as_bytes().contains(&byte)
                && (byte == b';' || !first_line.contains(','))
        });
        let mut reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .comment(Some(b'#'))
            .delimiter(delimiter.unwrap_or(b','))
            .from_reader(text.as_bytes());
        let mut record = csv::StringRecord::new();
        let mut advance = |record: &mut csv::StringRecord| loop {
            match reader.read_record(record) {
                Ok(true) if record.iter().all(|cell| cell.trim().is_empty()) => {}
                read => return read.map_err(|_| Problem::Unreadable("it is not CSV".into())),
            }
        };
        if !advance(&mut record)? {
            return Err(Problem::Unreadable("it is empty".into()));
        }
        let width = record.len();
        // Variables may be called INF or NaN, so names decide before numbers do.
        let is_header = record.iter().any(|cell| {
            variables.iter().any(|variable| variable == name(cell))
                || !cell.trim().is_empty() && number(cell).is_none()
        });
        let sources = if is_header {
            by_name(&record, variables, has_time)
        } else {
            by_position(width, variables.len() + usize::from(has_time))
        }?;

        let mut columns = vec![Vec::new(); sources.len()];
        let mut more = !is_header || advance(&mut record)?;
        while more {
            let line = record.position().map_or(0, csv::Position::line) + skipped as u64;
            if record.len() != width {
                return Err(Problem::Unreadable(format!(
                    "line {line} has {} cells where the first row has {width}",
                    record.len()
                )));
            }
            for (column, candidates) in columns.iter_mut().zip(&sources) {
                let cell = &record[candidates[0]];
                if candidates[1..].iter().any(|&other| &record[other] != cell) {
                    return Err(Problem::Unreadable(format!(
                        "two columns have one name but differ on line {line}"
                    )));
                }
                column.push(number(cell).ok_or_else(|| not_a_number(cell, line))?);
            }
            more = advance(&mut record)?;
        }
        let rows = columns.first().map_or(0, Vec::len);
        Ok(Table { time: if has_time { columns.remove(0) } else { Vec::new() }, columns, rows })
    }
}

/// The line of a header as numpy writes it: the last comment before the numbers, with every name.
fn commented_header(text: &str, variables: &[String]) -> Option<usize> {
    let comments = text.lines().take_while(|line| line.starts_with('#')).count();
    let mut lines =
        text.lines().skip(comments.checked_sub(1)?).map(|line| line.split([',', ';', '\t']));
    let names: Vec<_> = lines.next()?.map(|cell| name(cell.trim_start_matches('#'))).collect();
    let first_row: Vec<_> = lines.next()?.collect();
    let is_header = variables.iter().all(|variable| names.contains(&variable.as_str()))
        && names.len() == first_row.len()
        && first_row.iter().all(|cell| number(cell).is_some());
    is_header.then_some(comments - 1)
}

/// How many lines stand above the header, such as a title or Excel's `sep=`. A row of numbers ends
/// the search.
fn title_lines(text: &str, variables: &[String]) -> usize {
    for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.starts_with('#')) {
        let cells = || line.split([',', ';', '\t']).filter(|cell| !cell.trim().is_empty());
        let is_variable = |cell: &str| variables.iter().any(|variable| variable == name(cell));
        if cells().any(is_variable) && (cells().nth(1).is_some() || variables.len() == 1) {
            return index;
        } else if cells().next().is_some() && cells().all(|cell| number(cell).is_some()) {
            break;
        }
    }
    usize::from(text.starts_with("sep="))
}

fn name(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || "\"'[]".contains(c))
}

/// For the time and then each variable, the columns that bear its name.
fn by_name(
    header: &csv::StringRecord,
    variables: &[String],
    has_time: bool,
) -> Result<Vec<Vec<usize>>, Problem> {
    let names: Vec<_> = header.iter().map(name).collect();
    if names.len() == 1 && names[0].contains(' ') {
        return Err(Problem::Unreadable("its columns are not separated by commas".into()));
    }
    let time = names.iter().position(|name| has_time && name.eq_ignore_ascii_case("time"));
    if has_time && time.is_none() {
        return Err(Problem::Incomplete("it has no column `time` in its first row".into()));
    }
    let columns_of = |variable: &String| {
        let columns: Vec<_> = (0..names.len())
            .filter(|&index| names[index] == variable && Some(index) != time)
            .collect();
        if columns.is_empty() {
            let twin =
                names.iter().find(|name| name.eq_ignore_ascii_case(variable) && *name != variable);
            let remark = twin
                .map(|twin| format!("; `{twin}` is another name, since letter case matters"))
                .unwrap_or_default();
            return Err(Problem::Incomplete(format!("it has no column `{variable}`{remark}")));
        }
        Ok(columns)
    };
    time.map(|time| Ok(vec![time])).into_iter().chain(variables.iter().map(columns_of)).collect()
}

fn by_position(width: usize, wanted: usize) -> Result<Vec<Vec<usize>>, Problem> {
    if width != wanted {
        return Err(Problem::Incomplete(format!(
            "it has no header, and {width} columns where {wanted} are expected"
        )));
    }
    Ok((0..wanted).map(|index| vec![index]).collect())
}

/// Rust's own reading covers `inf`, `infinity` and `nan` with any sign and letter case.
fn number(cell: &str) -> Option<f64> {
    cell.parse().ok().or_else(|| {
        match cell.trim().trim_matches('"').to_ascii_uppercase().as_str() {
            "1.#INF" | "+1.#INF" => Some(f64::INFINITY),
            "-1.#INF" => Some(f64::NEG_INFINITY),
            "-1.#IND" | "1.#IND" | "1.#QNAN" | "-1.#QNAN" | "-NAN(IND)" => Some(f64::NAN),
            plain => plain.parse().ok(),
        }
    })
}

fn not_a_number(cell: &str, line: u64) -> Problem {
    Problem::Unreadable(match cell.trim().trim_matches('"') {
        "" => format!("line {line} has an empty cell"),
        cell if number(&cell.replacen(',', ".", 1)).is_some() => {
            format!("`{}` on line {line} has a decimal comma; write it with a point", short(cell))
        }
        cell => format!("`{}` on line {line} is not a number", short(cell)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_in_a_comment_names_the_columns_and_any_other_comment_does_not() {
        let read = |text: &str| {
            Table::read(text.as_bytes(), &["A".into(), "B".into()], true).unwrap().columns
        };
        assert_eq!(read("# run 1\n# time,B,A\n0,1,2\n"), [[2.0], [1.0]]);
        assert_eq!(read("# B and A\n0,1,2\n"), [[1.0], [2.0]]);
        assert_eq!(read("# time,B,A\ntime,A,B\n0,1,2\n"), [[1.0], [2.0]]);
    }
}
