//! A borrowed CSR matrix that has been validated.

use std::ops::Range;

pub(crate) use super::csr::validate_indptr;
use super::{SparseIndex, Value};
use crate::base::parallel::{Workers, split_evenly};
use crate::{Error, Result};

const ENTRIES_PER_TASK: usize = 1 << 16;

/// Its offsets and column indices are in range, and its values are finite. A row's columns may be
/// unsorted or repeated.
#[derive(Debug, Clone, Copy)]
pub struct CsrView<'a, T, I> {
    indptr: &'a [I],
    indices: &'a [I],
    values: &'a [T],
    column_count: usize,
}

impl<'a, T: Value, I: SparseIndex> CsrView<'a, T, I> {
    /// Entries past the last offset of `indptr` are ignored, as SciPy ignores them.
    pub fn new(
        indptr: &'a [I],
        indices: &'a [I],
        values: &'a [T],
        column_count: usize,
        workers: &Workers,
    ) -> Result<Self> {
        let entry_count = validate_indptr(indptr, indices.len().min(values.len()))?;
        let (indices, values) = (&indices[..entry_count], &values[..entry_count]);
        let view = Self { indptr, indices, values, column_count };
        let tasks = split_evenly(entry_count, entry_count.div_ceil(ENTRIES_PER_TASK));
        let is_valid =
            |entry: (&I, &T)| (entry.0.to_usize() < column_count) & entry.1.to_f64().is_finite();
        // The fold has no early exit, so it vectorizes. Only a failure searches for the entry.
        let results = workers.map(entry_count / 32, tasks, |range| {
            let entries = indices[range.clone()].iter().zip(&values[range]);
            Ok(entries.fold(true, |all_valid, entry| all_valid & is_valid(entry)))
        })?;
        let find_invalid = || indices.iter().zip(values).position(|entry| !is_valid(entry));
        match results.contains(&false).then(find_invalid).flatten() {
            Some(entry_index) => Err(view.make_entry_error(entry_index)),
            None => Ok(view),
        }
    }

    #[cold]
    fn make_entry_error(&self, entry_index: usize) -> Error {
        let column = self.indices[entry_index];
        if column.to_usize() >= self.column_count {
            return Error::ColumnOutOfRange {
                column: column.into(),
                column_count: self.column_count,
            };
        }
        let row = self.indptr.partition_point(|offset| offset.to_usize() <= entry_index) - 1;
        Error::NonFiniteEntry { row, column: column.to_usize() }
    }

    /// Returns true if the columns of each row strictly ascend.
    pub fn is_canonical(&self) -> bool {
        let is_descent = |&[a, b]: &[I; 2]| a.into() >= b.into();
        let descent_count = self.indices.array_windows().filter(|pair| is_descent(pair)).count();
        // Every descent must be at the start of a row. A loop for each row would not vectorize.
        let starts = self.indptr.array_windows().map(|pair| pair.map(I::to_usize));
        let starts = starts.filter(|&[start, end]| 0 < start && start < end);
        let pairs = starts.map(|[start, _]| [self.indices[start - 1], self.indices[start]]);
        pairs.filter(is_descent).count() == descent_count
    }

    #[inline(always)]
    pub fn row_count(&self) -> usize {
        self.indptr.len() - 1
    }

    #[inline(always)]
    pub fn column_count(&self) -> usize {
        self.column_count
    }

    #[inline(always)]
    pub fn entry_count(&self) -> usize {
        self.indices.len()
    }

    #[inline(always)]
    pub fn indptr(&self) -> &'a [I] {
        self.indptr
    }

    #[inline(always)]
    pub fn indices(&self) -> &'a [I] {
        self.indices
    }

    #[inline(always)]
    pub fn values(&self) -> &'a [T] {
        self.values
    }

    /// Returns the range of `rows` in [`Self::indices`] and [`Self::values`].
    #[inline(always)]
    pub fn entry_range(&self, rows: Range<usize>) -> Range<usize> {
        self.indptr[rows.start].to_usize()..self.indptr[rows.end].to_usize()
    }

    /// Returns the column indices and the values of `row`.
    #[inline(always)]
    pub fn row(&self, row: usize) -> (&'a [I], &'a [T]) {
        let range = self.entry_range(row..row + 1);
        (&self.indices[range.clone()], &self.values[range])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn new_names_the_invalid_entry() {
        let workers = Workers::single_threaded();
        let validate = |indices: &[i32], values: &[f32]| {
            CsrView::new(&[0, 1, 1, 3], indices, values, 3, &workers).map(|view| view.entry_count())
        };
        assert!(matches!(validate(&[0, 2, 1, 9], &[1.0, 2.0, 3.0, f32::NAN]), Ok(3)));
        assert!(matches!(
            validate(&[0, -1, 1], &[1.0; 3]),
            Err(Error::ColumnOutOfRange { column: -1, column_count: 3 })
        ));
        assert!(matches!(
            validate(&[0, 2, 1], &[1.0, f32::INFINITY, 3.0]),
            Err(Error::NonFiniteEntry { row: 2, column: 2 })
        ));
    }
}
