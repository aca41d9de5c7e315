//! The term counts of each document, and the statistics of the documents that are not removed.

use std::ops::Range;

use crate::base::alloc;
use crate::base::prefetch::prefetch;
use crate::matrix::SparseIndex;
use crate::matrix::view::validate_indptr;
use crate::search::check_dimension;
use crate::{Error, Result};

/// A CSR matrix of positive counts, in which the columns of each row strictly ascend.
pub struct CountMatrix {
    pub indptr: Vec<i64>,
    pub columns: Vec<i32>,
    pub counts: Vec<f32>,
}

impl Default for CountMatrix {
    fn default() -> Self {
        Self { indptr: vec![0], columns: Vec::new(), counts: Vec::new() }
    }
}

impl CountMatrix {
    /// Copies arrays from a file, after validating them.
    pub fn copy_from(
        indptr: &[i64],
        columns: &[i32],
        counts: &[f32],
        column_count: usize,
    ) -> Result<Self> {
        if validate_indptr(indptr, columns.len())? != counts.len() || columns.len() != counts.len()
        {
            return Err(Error::IndptrOutOfRange {
                value: indptr[indptr.len() - 1],
                entry_count: counts.len(),
            });
        }
        let matrix = Self {
            indptr: alloc::collect(indptr.iter().copied())?,
            columns: alloc::collect(columns.iter().copied())?,
            counts: alloc::collect(counts.iter().copied())?,
        };
        let is_valid = |row: usize| {
            let (columns, counts) = matrix.row(row);
            // With a length of under 2³², no sum of squared counts overflows.
            let length: f64 = counts.iter().map(|&count| f64::from(count)).sum();
            columns.is_sorted_by(i32::lt)
                && columns.iter().all(|column| column.to_usize() < column_count)
                && counts.iter().all(|&count| count >= 1.0)
                && length <= f64::from(u32::MAX)
        };
        match (0..matrix.row_count()).find(|&row| !is_valid(row)) {
            Some(row) => Err(Error::InvalidCounts { row }),
            None => Ok(matrix),
        }
    }

    pub fn row_count(&self) -> usize {
        self.indptr.len() - 1
    }

    #[inline(always)]
    pub fn entry_range(&self, rows: Range<usize>) -> Range<usize> {
        self.indptr[rows.start] as usize..self.indptr[rows.end] as usize
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> (&[i32], &[f32]) {
        let entries = self.entry_range(row..row + 1);
        (&self.columns[entries.clone()], &self.counts[entries])
    }

    /// Prefetches the columns of a row, unless it is long.
    #[inline(always)]
    pub fn prefetch_row(&self, row: usize) {
        let entries = self.entry_range(row..row + 1);
        prefetch(&self.counts, entries.start);
        entries.step_by(16).take(12).for_each(|index| prefetch(&self.columns, index));
    }

    /// Appends all rows of `other`, or none after an error.
    fn append(&mut self, other: Self) -> Result<()> {
        if self.row_count() == 0 {
            *self = other;
            return Ok(());
        }
        alloc::reserve(&mut self.columns, other.columns.len())?;
        alloc::reserve(&mut self.counts, other.counts.len())?;
        let offset = self.columns.len() as i64;
        alloc::extend(&mut self.indptr, other.indptr[1..].iter().map(|end| offset + end))?;
        self.columns.extend(other.columns);
        self.counts.extend(other.counts);
        Ok(())
    }
}

/// The size of a set of documents.
#[derive(Debug, Clone, Copy, Default)]
pub struct Size {
    pub document_count: usize,
    /// The sum of their lengths.
    pub token_count: u64,
}

impl Size {
    pub fn add_document(&mut self, length: u64) {
        self.document_count += 1;
        self.token_count += length;
    }

    /// Returns true if either measure is over `1 / divisor` of that of `other`.
    pub fn exceeds_fraction(self, other: Self, divisor: usize) -> bool {
        self.document_count > other.document_count / divisor
            || self.token_count > other.token_count / divisor as u64
    }

    pub fn compute_mean_length(self) -> f64 {
        self.token_count.max(1) as f64 / self.document_count.max(1) as f64
    }
}

#[derive(Default)]
pub struct Documents {
    pub matrix: CountMatrix,
    pub lengths: Vec<u64>,
    pub is_removed: Vec<bool>,
    /// The document frequency of each column.
    pub frequencies: Vec<u32>,
    pub live_size: Size,
    pub removed_size: Size,
}

impl Documents {
    /// Appends all rows of `matrix`, or none after an error.
    pub fn append(&mut self, matrix: CountMatrix, column_count: usize) -> Result<()> {
        let rows = self.lengths.len()..self.lengths.len() + matrix.row_count();
        check_dimension(rows.end)?;
        let new_column_count = column_count - self.frequencies.len();
        alloc::extend(&mut self.frequencies, std::iter::repeat_n(0, new_column_count))?;
        alloc::reserve(&mut self.lengths, rows.len())?;
        alloc::reserve(&mut self.is_removed, rows.len())?;
        self.matrix.append(matrix)?;
        self.is_removed.resize(rows.end, false);
        let frequencies = &mut self.frequencies[..];
        for row in rows {
            let ((columns, counts), mut length) = (self.matrix.row(row), 0);
            for (&column, &count) in columns.iter().zip(counts) {
                frequencies[column as usize] += 1;
                length += count as i64 as u64;
            }
            self.lengths.push(length);
            self.live_size.add_document(length);
        }
        Ok(())
    }

    /// Returns false if there is no such row, or if it was removed before.
    pub fn remove(&mut self, row: usize) -> bool {
        if self.is_removed.get_mut(row).is_none_or(|flag| std::mem::replace(flag, true)) {
            return false;
        }
        self.matrix.row(row).0.iter().for_each(|&column| self.frequencies[column as usize] -= 1);
        self.live_size.document_count -= 1;
        self.live_size.token_count -= self.lengths[row];
        self.removed_size.add_document(self.lengths[row]);
        true
    }

    /// Returns the columns that are in use, and their matrix without the removed rows.
    pub fn compact(&self) -> Result<(Vec<usize>, CountMatrix)> {
        let (mut used, mut new_columns) = (Vec::new(), alloc::zeroed(self.frequencies.len())?);
        for column in (0..self.frequencies.len()).filter(|&column| self.frequencies[column] > 0) {
            new_columns[column] = used.len() as i32;
            alloc::push(&mut used, column)?;
        }
        let mut matrix = CountMatrix::default();
        for row in (0..self.lengths.len()).filter(|&row| !self.is_removed[row]) {
            let (columns, counts) = self.matrix.row(row);
            alloc::extend(&mut matrix.columns, columns.iter().map(|&i| new_columns[i as usize]))?;
            alloc::extend(&mut matrix.counts, counts.iter().copied())?;
            alloc::push(&mut matrix.indptr, matrix.counts.len() as i64)?;
        }
        Ok((used, matrix))
    }
}
