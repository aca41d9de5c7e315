//! An index of term counts for BM25 and cosine search, to which documents are added and from which
//! they are removed.
//!
//! A score is the sum, over the query's terms, of the term's weight times its impact in the
//! document. Scores come from the counts and the current statistics, so they equal those of a fresh
//! index. Rows keep their numbers; [`SearchIndex::export`] drops the removed ones.

mod documents;
mod queries;
mod scoring;
mod segments;

pub use documents::CountMatrix;
use documents::Documents;
pub use queries::Queries;
use scoring::Formulas;
pub use scoring::Scoring;
use segments::Segments;

use crate::Result;
use crate::base::parallel::Workers;
use crate::base::ragged::Strings;
use crate::tables::{Interner, TermLookup};

pub struct SearchIndex {
    dictionary: Interner,
    documents: Documents,
    formulas: Formulas,
    segments: Segments,
}

impl SearchIndex {
    pub fn new(scoring: Scoring) -> Self {
        Self {
            dictionary: Interner::default(),
            documents: Documents::default(),
            formulas: Formulas::new(scoring),
            segments: Segments::default(),
        }
    }

    /// The number of rows, including removed ones.
    pub fn row_count(&self) -> usize {
        self.documents.lengths.len()
    }

    /// The number of rows that are not removed.
    pub fn document_count(&self) -> usize {
        self.documents.live_size.document_count
    }

    pub fn entry_count(&self) -> usize {
        self.documents.matrix.columns.len()
    }

    /// Appends the rows that `build_matrix` returns, given the column of each of `terms`. After an
    /// error, no row has been added.
    pub fn append(
        &mut self,
        terms: &Strings,
        build_matrix: impl FnOnce(&[u32]) -> Result<CountMatrix>,
    ) -> Result<()> {
        let columns = self.dictionary.lookup_all(&mut terms.select(0..terms.len())?)?;
        let (matrix, column_count) = (build_matrix(&columns)?, self.dictionary.terms().len());
        let rows = self.row_count()..self.row_count() + matrix.row_count();
        self.formulas.reserve_for_documents(rows.end)?;
        self.segments.reserve_for_columns(column_count, &self.formulas)?;
        self.documents.append(matrix, column_count)?;
        self.segments.record_addition((rows, &columns), &self.documents, &self.formulas);
        Ok(())
    }

    /// Ignores a row that does not exist or is already removed.
    pub fn remove(&mut self, row: usize) {
        if self.documents.remove(row) {
            self.segments.changed_size.add_document(self.documents.lengths[row]);
        }
    }

    /// Returns true if the removed rows outweigh the others, which amortizes a compact copy.
    pub fn is_mostly_removed(&self) -> bool {
        self.documents.removed_size.exceeds_fraction(self.documents.live_size, 1)
    }

    /// Returns the terms and the rows of the documents that are not removed.
    pub fn export(&self) -> Result<(Strings, CountMatrix)> {
        let (columns, matrix) = self.documents.compact()?;
        Ok((self.dictionary.terms().select(columns.into_iter())?, matrix))
    }

    pub fn needs_refresh(&self) -> bool {
        self.segments.needs_refresh(&self.documents)
    }

    /// Brings the postings up to date, which changes no result.
    pub fn refresh(&mut self, workers: &Workers) -> Result<()> {
        self.segments.refresh(&self.documents, &self.formulas, workers)
    }
}
