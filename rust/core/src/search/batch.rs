//! Runs a batch of queries in parallel, and concatenates their hits.

use super::collector::{Collector, Hit, Limits};
use crate::Result;
use crate::base::alloc;
use crate::base::parallel::{Workers, split_evenly};
use crate::matrix::Value;

const MAX_QUERIES_PER_TASK: usize = 32;
/// Hits are stored twice only until the end of a round.
const TASKS_PER_THREAD_AND_ROUND: usize = 128;

/// A CSR matrix with a row for each query, whose hits are ordered from the best to the worst.
pub struct Matches<T> {
    pub indptr: Vec<i64>,
    pub rows: Vec<i32>,
    pub scores: Vec<T>,
}

impl<T> Matches<T> {
    /// Returns the rows of the hits of `query`, or `None` if they have not been appended yet.
    pub(super) fn get_rows(&self, query: usize) -> Option<&[i32]> {
        let &[start, end] = self.indptr.get(query..)?.first_chunk()?;
        Some(&self.rows[start as usize..end as usize])
    }
}

pub(super) struct Batch<'a> {
    pub query_count: usize,
    /// The number of entries in the searched matrix, from which the work is estimated.
    pub entry_count: usize,
    pub limits: Limits,
    /// Is called with the number of queries in each finished round.
    pub report_progress: &'a dyn Fn(usize) -> Result<()>,
}

impl Batch<'_> {
    /// Calls `search` with a thread's state, each query's index, an empty collector and the matches
    /// of the finished rounds.
    pub fn run<T: Value, S: Default + Send>(
        &self,
        workers: &Workers,
        search: impl Fn(&mut S, usize, &mut Collector, &Matches<T>) -> Result<()> + Sync,
    ) -> Result<Matches<T>> {
        let Self { query_count, limits, .. } = *self;
        let work = query_count.saturating_mul(256 + self.entry_count / 4096);
        let thread_count = workers.choose_thread_count(work);
        let task_count =
            query_count.div_ceil(MAX_QUERIES_PER_TASK).max(query_count.min(8 * thread_count - 7));
        let mut tasks = split_evenly(query_count, task_count);
        let mut matches = Matches { indptr: vec![0], rows: Vec::new(), scores: Vec::new() };
        let mut states: Vec<(S, Collector)> = Vec::new();
        while tasks.len() > 0 {
            let round = tasks.by_ref().take(TASKS_PER_THREAD_AND_ROUND * thread_count);
            let outputs = workers.map_with(&mut states, work, round, |_, state, queries| {
                let (mut hits, mut ends) = (Vec::<Hit>::new(), Vec::with_capacity(queries.len()));
                for query in queries {
                    let ((state, collector), start) = (&mut *state, hits.len());
                    collector.reset(limits);
                    if limits.k > 0 {
                        search(state, query, collector, &matches)?;
                    }
                    alloc::extend(&mut hits, collector.hits().iter().copied())?;
                    hits[start..].sort_unstable();
                    ends.push(hits.len());
                }
                Ok((hits, ends))
            })?;
            let Matches { indptr, rows, scores } = &mut matches;
            let finished_count = indptr.len();
            for (hits, ends) in outputs {
                alloc::extend(indptr, ends.iter().map(|end| (rows.len() + end) as i64))?;
                alloc::extend(rows, hits.iter().map(|hit| hit.row() as i32))?;
                alloc::extend(scores, hits.iter().map(|hit| T::from_f64(hit.score())))?;
            }
            (self.report_progress)(indptr.len() - finished_count)?;
        }
        Ok(matches)
    }
}
