//! The largest entries in each row of `A @ B.T`.

use std::ops::{Add, Mul};

use super::batch::{Batch, Matches};
use super::check_dimension;
use super::collector::{Limits, Scorer};
use super::postings::Postings;
use super::pruning::{
    ColumnOrder, RowFilters, Signature, compute_norm, find_first_rows_by_hash, find_surplus_copies,
    get_row_bytes,
};
use super::searcher::{BOUNDED_SCORES, Query, Searcher};
use crate::Result;
use crate::base::alloc;
use crate::base::parallel::Workers;
use crate::base::prefetch::prefetch;
use crate::matrix::view::CsrView;
use crate::matrix::{SparseIndex, Value};

/// For up to this many queries, scoring every row is quicker than building an index.
const MAX_UNINDEXED_QUERIES: usize = 8;

pub trait Float: Value + Default + Add<Output = Self> + Mul<Output = Self> {
    const EPSILON: f64;
}

impl Float for f32 {
    const EPSILON: f64 = f32::EPSILON as f64;
}

impl Float for f64 {
    const EPSILON: f64 = f64::EPSILON;
}

/// Sums products in column order and in the precision of `T`, as SciPy does.
struct DotProduct<'a, T, I> {
    /// The query's value in every column.
    query: &'a [T],
    targets: CsrView<'a, T, I>,
    excluded_row: usize,
    /// The signatures of the query and of all targets.
    signatures: Option<(Signature, &'a [Signature])>,
}

impl<T: Float, I: SparseIndex> Scorer for DotProduct<'_, T, I> {
    #[inline(always)]
    fn is_allowed(&self, row: usize) -> bool {
        (row != self.excluded_row)
            & self.signatures.is_none_or(|(query, targets)| query.may_match(targets[row]))
    }

    #[inline(always)]
    fn prefetch(&self, row: usize) {
        let entries = self.targets.entry_range(row..row + 1);
        for index in [entries.start, entries.start + 8] {
            prefetch(self.targets.indices(), index);
            prefetch(self.targets.values(), index);
        }
    }

    #[inline(always)]
    fn compute_score(&self, row: usize) -> f64 {
        let (columns, values) = self.targets.row(row);
        let products = columns.iter().zip(values).map(|(i, &x)| self.query[i.to_usize()] * x);
        products.fold(T::default(), T::add).to_f64()
    }
}

/// What a positive threshold rules out.
struct Pruning {
    order: ColumnOrder,
    /// `None` if the queries are the targets.
    queries: Option<RowFilters>,
    targets: RowFilters,
    /// The most that omitted entries add to a score.
    remainder: f64,
}

impl Pruning {
    fn get_query_filters(&self) -> &RowFilters {
        self.queries.as_ref().unwrap_or(&self.targets)
    }
}

/// Returns the fraction of the threshold that omitted entries may contribute. A higher one leaves
/// fewer postings to add, and more candidates. Those are cheap only if signatures reject them,
/// which takes short rows and a high `min_similarity`: the threshold over the highest score.
fn choose_omitted_fraction(min_similarity: f64, mean_row_len: usize) -> f64 {
    match min_similarity {
        0.75.. if mean_row_len <= Signature::MAX_ROW_LEN / 3 => 0.999,
        _ => (1.2 * min_similarity * min_similarity).min(0.75),
    }
}

/// The postings of the targets, and what a query needs to bound its scores.
struct ProductIndex {
    postings: Postings,
    pruning: Option<Pruning>,
    max_target_norm: f64,
    /// A factor that covers the rounding errors of a score.
    margin: f64,
}

impl ProductIndex {
    fn new<T: Float, I: SparseIndex>(
        queries: Option<CsrView<T, I>>,
        targets: CsrView<T, I>,
        Limits { k, threshold }: Limits,
        workers: &Workers,
    ) -> Result<Self> {
        let (max_target_norm, max_len) = measure_rows(targets);
        let margin = ((max_len + 16) as f64 * 2.0 * T::EPSILON).exp();
        let make_pruning = || {
            let max_query_norm = queries.map_or(max_target_norm, |rows| measure_rows(rows).0);
            let fraction = choose_omitted_fraction(
                threshold / max_query_norm / max_target_norm,
                targets.entry_count() / targets.row_count().max(1),
            );
            let order = ColumnOrder::new(targets, workers)?;
            let make_filters = |matrix, other_norm: f64| {
                let min_norm = threshold / margin / other_norm;
                RowFilters::new(matrix, &order, [fraction * min_norm, min_norm], workers)
            };
            let queries = queries.map(|rows| make_filters(rows, max_target_norm)).transpose()?;
            let targets = make_filters(targets, max_query_norm)?;
            Ok(Pruning { order, queries, targets, remainder: fraction * threshold })
        };
        let pruning = BOUNDED_SCORES.contains(&threshold).then(make_pruning).transpose()?;
        // One of the copies may be the query itself.
        let is_surplus = find_surplus_copies(targets, k.saturating_add(1), workers)?;
        let get_entries = |row: usize| {
            let entries = if is_surplus[row] { Default::default() } else { targets.row(row) };
            let filter = pruning.as_ref().map(|each| (&each.order, each.targets.min_ranks[row]));
            iter_magnitudes(entries, filter)
        };
        let size = (targets.column_count(), targets.entry_count());
        let postings = Postings::new(0..targets.row_count(), size, get_entries, workers)?;
        Ok(Self { postings, pruning, max_target_norm, margin })
    }
}

/// Returns the largest norm and the largest length of a row.
fn measure_rows<T: Value, I: SparseIndex>(matrix: CsrView<T, I>) -> (f64, usize) {
    let rows = (0..matrix.row_count()).map(|row| matrix.row(row).1);
    rows.fold((0.0, 0), |(norm, len), row| (compute_norm(row).max(norm), row.len().max(len)))
}

/// Returns the columns and magnitudes of those entries that have at least the rank in `filter`.
#[inline(always)]
fn iter_magnitudes<T: Value, I: SparseIndex>(
    (columns, values): (&[I], &[T]),
    filter: Option<(&ColumnOrder, u8)>,
) -> impl Iterator<Item = (usize, f64)> {
    let entries = columns.iter().zip(values).map(|(i, x)| (i.to_usize(), x.to_f64().abs()));
    entries.filter(move |entry| filter.is_none_or(|(order, min)| order.get_rank(entry.0) >= min))
}

#[derive(Default)]
struct ProductState<T> {
    searcher: Searcher,
    /// All zeros between queries.
    dense_query: Vec<T>,
    terms: Vec<(usize, f64)>,
}

/// Returns the nonzero entries of `queries @ targets.T` within `limits`. Without `queries`, it
/// matches `targets` with itself and omits the diagonal.
///
/// The matrices must have equal column counts, and the columns of each row must strictly ascend.
pub fn find_top_k<T: Float, I: SparseIndex>(
    queries: Option<CsrView<T, I>>,
    targets: CsrView<T, I>,
    limits: Limits,
    report_progress: &dyn Fn(usize) -> Result<()>,
    workers: &Workers,
) -> Result<Matches<T>> {
    check_dimension(targets.row_count().max(targets.column_count()))?;
    let limits = Limits { threshold: T::from_f64(limits.threshold).to_f64(), ..limits };
    let (is_self_match, query_rows) = (queries.is_none(), queries.unwrap_or(targets));
    let query_count = query_rows.row_count();
    let index = (query_count > MAX_UNINDEXED_QUERIES)
        .then(|| ProductIndex::new(queries, targets, limits, workers))
        .transpose()?;
    // A pruned search is too short to repay the hashing.
    let first_rows = match &index {
        Some(ProductIndex { pruning: None, .. }) => find_first_rows_by_hash(query_rows, workers)?,
        _ => Vec::new(),
    };
    let batch = Batch { query_count, entry_count: targets.entry_count(), limits, report_progress };
    batch.run(workers, |state: &mut ProductState<T>, row, collector, finished| {
        let ProductState { searcher, dense_query, terms } = state;
        if dense_query.is_empty() {
            *dense_query = alloc::zeroed(targets.column_count())?;
        }
        let (columns, values) = query_rows.row(row);
        columns.iter().zip(values).for_each(|(i, &value)| dense_query[i.to_usize()] = value);
        let excluded_row = if is_self_match { row } else { usize::MAX };
        let mut scorer = DotProduct { query: dense_query, targets, excluded_row, signatures: None };
        if let Some(first_row) = first_rows.get(row).map(|&first_row| first_row as usize)
            && let Some(hits) = finished.get_rows(first_row)
            && get_row_bytes(query_rows, first_row) == get_row_bytes(query_rows, row)
        {
            // Identical queries have the same hits, except that each omits itself in a self-match.
            let hits = hits.iter().map(|&hit| hit as usize);
            collector.score_rows(hits.chain(is_self_match.then_some(first_row)), &scorer)?;
        } else if let Some(index) = &index {
            let (mut filter, mut remainder) = (None, 0.0);
            if let Some(pruning) = &index.pruning {
                let RowFilters { min_ranks, signatures } = pruning.get_query_filters();
                (filter, remainder) = (Some((&pruning.order, min_ranks[row])), pruning.remainder);
                scorer.signatures = Some((signatures[row], &pruning.targets.signatures));
            }
            let magnitudes = iter_magnitudes((columns, values), filter);
            terms.clear();
            alloc::reserve(terms, columns.len())?;
            terms.extend(magnitudes.map(|(column, weight)| (column, weight * index.margin)));
            let max_score = compute_norm(values) * index.max_target_norm * index.margin;
            let query = Query { terms, remainder, max_score };
            searcher.search(&index.postings, &query, &scorer, collector)?;
        } else {
            collector.score_rows(0..targets.row_count(), &scorer)?;
        }
        columns.iter().for_each(|column| dense_query[column.to_usize()] = T::default());
        Ok(())
    })
}
