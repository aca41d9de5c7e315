//! The postings of a changing set of documents.
//!
//! Every change alters the idf and the mean length, and so every impact. The postings therefore
//! hold the impacts for the statistics of the last full build, and one factor bounds how much any
//! impact has grown since. New documents go in segments, which merge as in a binary counter. A full
//! build follows once a fixed fraction has changed, so its amortized cost per change is constant.

use std::collections::HashMap;
use std::ops::Range;

use foldhash::fast::RandomState;

use super::documents::{Documents, Size};
use super::scoring::{Formulas, Scoring, compute_half_saturation};
use crate::base::alloc;
use crate::base::parallel::Workers;
use crate::search::postings::Postings;
use crate::{Error, Result};

/// A full build follows changes to one part in this many.
const REBUILD_DIVISOR: usize = 8;
/// Up to this many new documents have no postings, and are scored for every query.
const MAX_UNINDEXED_ROWS: usize = 16;
/// Covers the rounding errors of scores and impacts.
const ROUNDING_MARGIN: f64 = 1.0 + 1e-6;

pub struct Segment {
    pub postings: Postings,
    /// A small segment numbers only its own columns.
    local_columns: Option<HashMap<i32, u32, RandomState>>,
}

impl Segment {
    /// Returns the column in the postings, if they have one, for a column of the documents.
    #[inline]
    pub fn find_column(&self, column: i32) -> Option<usize> {
        match &self.local_columns {
            Some(columns) => columns.get(&column).map(|&local| local as usize),
            None => Some(column as usize).filter(|&column| column < self.postings.column_count()),
        }
    }
}

#[derive(Default)]
pub struct Segments {
    /// They cover consecutive rows, from the first.
    pub segments: Vec<Segment>,
    /// The size at the last full build.
    reference_size: Size,
    /// For cosine, each column's frequency at the last full build, or when it was first seen since.
    reference_frequencies: Vec<u32>,
    /// The largest fraction by which a higher frequency has lowered an idf since then.
    max_idf_loss: f64,
    /// The documents that were added or removed since then.
    pub changed_size: Size,
}

impl Segments {
    pub fn get_indexed_row_count(&self) -> usize {
        self.segments.last().map_or(0, |segment| segment.postings.rows.end)
    }

    fn needs_full_build(&self) -> bool {
        self.changed_size.exceeds_fraction(self.reference_size, REBUILD_DIVISOR)
    }

    pub fn needs_refresh(&self, documents: &Documents) -> bool {
        self.needs_full_build()
            || documents.lengths.len() - self.get_indexed_row_count() > MAX_UNINDEXED_ROWS
    }

    /// Reserves what [`Self::record_addition`] needs, so that it cannot fail.
    pub fn reserve_for_columns(&mut self, column_count: usize, formulas: &Formulas) -> Result<()> {
        let Scoring::Cosine = formulas.scoring else { return Ok(()) };
        let additional = column_count - self.reference_frequencies.len();
        alloc::reserve(&mut self.reference_frequencies, additional)
    }

    /// Accounts for the new `rows`, which have the distinct `columns`.
    pub fn record_addition(
        &mut self,
        (rows, columns): (Range<usize>, &[u32]),
        documents: &Documents,
        formulas: &Formulas,
    ) {
        documents.lengths[rows].iter().for_each(|&length| self.changed_size.add_document(length));
        let Scoring::Cosine = formulas.scoring else { return };
        let known_count = self.reference_frequencies.len();
        self.reference_frequencies.extend(&documents.frequencies[known_count..]);
        for &column in columns {
            let frequency = documents.frequencies[column as usize];
            let idf = formulas.compute_smooth_idf(frequency, self.reference_size);
            let loss = 1.0 - idf / self.get_reference_idf(column as usize, formulas);
            self.max_idf_loss = self.max_idf_loss.max(loss);
        }
    }

    #[inline(always)]
    fn get_reference_idf(&self, column: usize, formulas: &Formulas) -> f64 {
        formulas
            .compute_smooth_idf(self.reference_frequencies[column], self.reference_size)
            .max(1.0)
    }

    /// Returns a factor such that no document's impact exceeds its posting times that factor.
    pub fn bound_impact_growth(&self, documents: &Documents, formulas: &Formulas) -> f64 {
        let (size, reference) = (documents.live_size, self.reference_size);
        let growth = match formulas.scoring {
            Scoring::Bm25 { .. } => size.compute_mean_length() / reference.compute_mean_length(),
            Scoring::Cosine => {
                // An impact is a count over the norm, which shrinks no more than any idf. With
                // fewer documents, all idfs fall by one amount. None falls below one.
                let [max_idf, max_reference_idf] =
                    [size, reference].map(|size| formulas.compute_smooth_idf(0, size));
                let min_ratio = 1.0 - self.max_idf_loss - (max_reference_idf - max_idf).max(0.0);
                1.0 / min_ratio.max(1.0 / max_reference_idf)
            }
        };
        growth.max(1.0) * ROUNDING_MARGIN
    }

    /// Indexes the new documents. After an error, some documents may have no postings, and the
    /// next call indexes them.
    pub fn refresh(
        &mut self,
        documents: &Documents,
        formulas: &Formulas,
        workers: &Workers,
    ) -> Result<()> {
        if !self.needs_refresh(documents) {
            return Ok(());
        }
        if self.needs_full_build() {
            let mut fresh = Self { reference_size: documents.live_size, ..Self::default() };
            if let Scoring::Cosine = formulas.scoring {
                fresh.reference_frequencies =
                    alloc::collect(documents.frequencies.iter().copied())?;
            }
            *self = fresh;
        }
        let mut rows = self.get_indexed_row_count()..documents.lengths.len();
        while let Some(last) =
            self.segments.pop_if(|last| last.postings.rows.len() < 2 * rows.len())
        {
            rows.start = last.postings.rows.start;
        }
        let segment = self.build_segment(rows, documents, formulas, workers)?;
        alloc::push(&mut self.segments, segment)
    }

    fn build_segment(
        &self,
        rows: Range<usize>,
        documents: &Documents,
        formulas: &Formulas,
        workers: &Workers,
    ) -> Result<Segment> {
        let columns = &documents.matrix.columns[documents.matrix.entry_range(rows.clone())];
        let (mut column_count, mut local_columns) = (documents.frequencies.len(), None);
        if columns.len() < column_count {
            let numbers = local_columns.insert(HashMap::<_, _, RandomState>::default());
            for &column in columns {
                numbers.try_reserve(1).map_err(|_| Error::OutOfMemory)?;
                let next_number = numbers.len() as u32;
                numbers.entry(column).or_insert(next_number);
            }
            column_count = numbers.len();
        }
        let (numbers, mean_length) =
            (local_columns.as_ref(), self.reference_size.compute_mean_length());
        let get_entries = |row: usize| {
            let (columns, counts) = if documents.is_removed[row] {
                Default::default()
            } else {
                documents.matrix.row(row)
            };
            let entries = columns.iter().zip(counts).map(|(&i, &count)| (i, f64::from(count)));
            // Both impacts have the form count / (slope * count + offset).
            let (slope, offset) = match formulas.scoring {
                Scoring::Bm25 { k1, b } => {
                    (1.0, compute_half_saturation(k1, b, documents.lengths[row], mean_length))
                }
                Scoring::Cosine => {
                    let weigh = |(i, count)| count * self.get_reference_idf(i as usize, formulas);
                    (0.0, entries.clone().map(weigh).map(|x: f64| x * x).sum::<f64>().sqrt())
                }
            };
            entries.map(move |(column, count)| {
                let column = numbers.map_or(column as u32, |numbers| numbers[&column]);
                (column as usize, count / (slope * count + offset))
            })
        };
        let postings = Postings::new(rows, (column_count, columns.len()), get_entries, workers)?;
        Ok(Segment { postings, local_columns })
    }
}
