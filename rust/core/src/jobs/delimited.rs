//! Splits the rows of a CSV or TSV file into columns of text, for the command.
//!
//! Arrow's parser visits each byte, and accepts a quote that never closes. This one validates the
//! quotes as it goes, and jumps between them with `memchr`.

use memchr::{memchr, memchr_iter, memchr2};

use crate::Result;
use crate::base::alloc;

/// A column in the layout of Arrow's `large_string`.
#[derive(Debug, Clone)]
pub struct TextColumn {
    pub offsets: Vec<i64>,
    pub bytes: Vec<u8>,
}

#[derive(Debug, Clone, Copy)]
pub struct Dialect {
    pub delimiter: u8,
    /// Whether a cell may be enclosed in quotes, and then has its own quotes doubled.
    pub has_quotes: bool,
}

/// Returns the columns of the leading rows of `data`, and the offset after those rows.
///
/// It stops before a row that has another number of cells than `column_count`, or a quote that does
/// not close at the end of its cell. Rows end in LF or CRLF. An empty line is a row only in a table
/// with one column.
pub fn split_rows(
    data: &[u8],
    dialect: Dialect,
    column_count: usize,
) -> Result<(Vec<TextColumn>, usize)> {
    let empty = TextColumn { offsets: vec![0], bytes: Vec::new() };
    let mut columns = alloc::collect(std::iter::repeat_n(empty, column_count))?;
    let (mut rest, mut row_count) = (data, 0);
    while !rest.is_empty() {
        if let Some(next) = strip_line_end(rest).filter(|_| column_count > 1) {
            rest = next;
        } else if let Some(next) = append_row(rest, dialect, &mut columns)? {
            (rest, row_count) = (next, row_count + 1);
        } else {
            break;
        }
    }
    for column in &mut columns {
        column.offsets.truncate(row_count + 1);
        column.bytes.truncate(column.offsets[row_count] as usize);
    }
    Ok((columns, data.len() - rest.len()))
}

pub fn count_lines(data: &[u8]) -> usize {
    memchr_iter(b'\n', data).count()
}

/// Returns the text after the first row of `text`, or `None` if that row is irregular.
fn append_row<'a>(
    mut text: &'a [u8],
    dialect: Dialect,
    columns: &mut [TextColumn],
) -> Result<Option<&'a [u8]>> {
    for (index, column) in columns.iter_mut().enumerate() {
        if index > 0 {
            let Some(cell) = text.strip_prefix(&[dialect.delimiter]) else { return Ok(None) };
            text = cell;
        }
        let Some(rest) = append_cell(text, dialect, &mut column.bytes)? else { return Ok(None) };
        alloc::push(&mut column.offsets, column.bytes.len() as i64)?;
        text = rest;
    }
    Ok(if text.is_empty() { Some(text) } else { strip_line_end(text) })
}

/// Returns the text after the first cell of `text`, or `None` if its quote does not close.
fn append_cell<'a>(
    text: &'a [u8],
    dialect: Dialect,
    bytes: &mut Vec<u8>,
) -> Result<Option<&'a [u8]>> {
    let mut append =
        |part: &[u8]| alloc::reserve(bytes, part.len()).map(|()| bytes.extend_from_slice(part));
    let Some(mut rest) = text.strip_prefix(b"\"").filter(|_| dialect.has_quotes) else {
        let mut end = memchr2(dialect.delimiter, b'\n', text).unwrap_or(text.len());
        end -= usize::from(end > 0 && text[end - 1..].starts_with(b"\r\n"));
        append(&text[..end])?;
        return Ok(Some(&text[end..]));
    };
    while let Some(quote) = memchr(b'"', rest) {
        let is_doubled = rest.get(quote + 1) == Some(&b'"');
        let end = quote + usize::from(is_doubled);
        append(&rest[..end])?;
        rest = &rest[end + 1..];
        if !is_doubled {
            return Ok(Some(rest));
        }
    }
    Ok(None)
}

fn strip_line_end(text: &[u8]) -> Option<&[u8]> {
    text.strip_prefix(b"\n").or_else(|| text.strip_prefix(b"\r\n"))
}
