//! Searches an index for a batch of queries.

use super::SearchIndex;
use super::scoring::{DocumentScorer, QueryTerm};
use crate::Result;
use crate::base::alloc;
use crate::base::parallel::Workers;
use crate::base::ragged::Strings;
use crate::search::batch::{Batch, Matches};
use crate::search::collector::Limits;
use crate::search::searcher::{Query, Searcher};
use crate::tables::TermLookup;

/// If a filter allows fewer than one row in this many, scoring those is quicker than a search.
const DIRECT_SCORING_RATIO: usize = 256;

/// Queries as sequences of indices into one of several lists of distinct terms.
pub struct Queries<'a> {
    pub term_lists: Vec<&'a Strings>,
    /// The list and the sequence of each query.
    pub sequences: Vec<(usize, &'a [u32])>,
}

enum Filter {
    None,
    /// Few, distinct rows.
    Rows(Vec<usize>),
    Flags(Vec<bool>),
}

impl Filter {
    fn new(allowed_rows: Option<&[usize]>, row_count: usize) -> Result<Self> {
        let Some(allowed_rows) = allowed_rows else { return Ok(Self::None) };
        if allowed_rows.len() * DIRECT_SCORING_RATIO > row_count {
            let mut flags = alloc::zeroed(row_count)?;
            allowed_rows.iter().filter(|&&row| row < row_count).for_each(|&row| flags[row] = true);
            return Ok(Self::Flags(flags));
        }
        let mut rows = alloc::collect(allowed_rows.iter().copied())?;
        rows.retain(|&row| row < row_count);
        rows.sort_unstable();
        rows.dedup();
        Ok(Self::Rows(rows))
    }
}

#[derive(Default)]
struct QueryState {
    searcher: Searcher,
    sequence: Vec<u32>,
    terms: Vec<QueryTerm>,
    segment_terms: Vec<(usize, f64)>,
}

impl SearchIndex {
    /// Returns the best rows for each query, among `allowed_rows` if given. Rows that were added
    /// since [`Self::refresh`] are found too, but slowly.
    pub fn search(
        &self,
        queries: &Queries,
        limits: Limits,
        allowed_rows: Option<&[usize]>,
        workers: &Workers,
    ) -> Result<Matches<f64>> {
        let Self { documents, formulas, segments, .. } = self;
        let filter = Filter::new(allowed_rows, self.row_count())?;
        let is_allowed = if let Filter::Flags(flags) = &filter { Some(&flags[..]) } else { None };
        let growth = segments.bound_impact_growth(documents, formulas);
        let find_columns =
            |list: &&Strings| (&self.dictionary).lookup_all(&mut list.select(0..list.len())?);
        let columns: Vec<_> = queries.term_lists.iter().map(find_columns).collect::<Result<_>>()?;
        let (query_count, entry_count) = (queries.sequences.len(), self.entry_count());
        let batch = Batch { query_count, entry_count, limits, report_progress: &|_| Ok(()) };
        batch.run(workers, |state: &mut QueryState, query, collector, _| {
            let (list, sequence) = queries.sequences[query];
            let query_square =
                self.read_query((queries.term_lists[list], &columns[list]), sequence, state)?;
            let QueryState { searcher, terms, segment_terms, .. } = state;
            if terms.is_empty() {
                return Ok(());
            }
            let scorer = DocumentScorer { formulas, documents, terms, query_square, is_allowed };
            if let Filter::Rows(rows) = &filter {
                return collector.score_rows(rows.iter().copied(), &scorer);
            }
            for segment in &segments.segments {
                segment_terms.clear();
                alloc::reserve(segment_terms, terms.len())?;
                segment_terms.extend(terms.iter().filter_map(|term| {
                    Some((segment.find_column(term.column)?, term.weight * growth))
                }));
                let query =
                    Query { terms: segment_terms, remainder: 0.0, max_score: f64::INFINITY };
                searcher.search(&segment.postings, &query, &scorer, collector)?;
            }
            collector.score_rows(segments.get_indexed_row_count()..self.row_count(), &scorer)
        })
    }

    /// Sets `state.terms` to the query's known terms, in the order of their text. Returns the
    /// result of `Formulas::weigh_query`.
    fn read_query(
        &self,
        (list, columns): (&Strings, &[u32]),
        sequence: &[u32],
        state: &mut QueryState,
    ) -> Result<f64> {
        let QueryState { sequence: sorted, terms, .. } = state;
        sorted.clear();
        terms.clear();
        alloc::extend(sorted, sequence.iter().copied())?;
        sorted.sort_unstable_by_key(|&index| list.row(index as usize));
        let mut unknown_squares = 0;
        for run in sorted.chunk_by(u32::eq) {
            let (column, count) = (columns[run[0] as usize], run.len() as u64);
            match self.documents.frequencies.get(column as usize) {
                Some(1..) => {
                    alloc::push(terms, QueryTerm { column: column as i32, count, weight: 0.0 })?
                }
                _ => unknown_squares += count * count,
            }
        }
        Ok(self.formulas.weigh_query(terms, unknown_squares, &self.documents))
    }
}
