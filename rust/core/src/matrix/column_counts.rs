//! Counts the stored entries of each column, which are the document frequencies of a count matrix.

use super::SparseIndex;
use crate::base::alloc;
use crate::base::parallel::{Workers, split_evenly};
use crate::base::prefetch::try_for_each_prefetched;
use crate::{Error, Result};

/// Returns the number of stored entries in each of `column_count` columns.
pub fn count_column_nonzeros(
    indices: &[impl SparseIndex],
    column_count: usize,
    workers: &Workers,
) -> Result<Vec<i64>> {
    // Each thread has a separate array of counts, which must be smaller than its partition of the
    // entries.
    let work = indices.len() / 8;
    let thread_count =
        workers.choose_thread_count(work).min(indices.len() / column_count.max(1) / 2).max(1);
    let mut partial_counts: Vec<Vec<i64>> =
        workers.map(work, split_evenly(indices.len(), thread_count), |partition| {
            let mut counts = alloc::zeroed(column_count)?;
            let counters = &mut counts[..];
            try_for_each_prefetched(&indices[partition], |index| {
                counters.get_mut(index.to_usize()).map(|count| *count += 1)
            })
            .ok_or_else(|| make_column_error(indices, column_count))?;
            Ok(counts)
        })?;
    let mut counts = partial_counts.swap_remove(0);
    for partition in partial_counts {
        counts.iter_mut().zip(partition).for_each(|(count, partial_count)| *count += partial_count);
    }
    Ok(counts)
}

/// Searches for the invalid index again, so that the counting loop need not track it.
#[cold]
fn make_column_error(indices: &[impl SparseIndex], column_count: usize) -> Error {
    let invalid = indices.iter().find(|index| index.to_usize() >= column_count);
    Error::ColumnOutOfRange { column: invalid.map_or(-1, |&index| index.into()), column_count }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::weights::{Idf, Weighting};

    #[test]
    fn column_errors_name_the_index_and_the_column_count() {
        let workers = Workers::single_threaded();
        let weighting = Weighting { idf: Some(Idf::F64(&[1.0; 3])), norm: None };
        for column in [-1, 3] {
            let errors = [
                count_column_nonzeros(&[0, column], 3, &workers).unwrap_err(),
                weighting
                    .apply_to_matrix(&[0, 2], &[0, column], &mut [1.0; 2], &workers)
                    .unwrap_err(),
            ];
            let expected = format!("column index {column}, which is out of range for 3 columns");
            assert!(
                errors.iter().all(|error| error.to_string().ends_with(&expected)),
                "{errors:?}"
            );
        }
    }
}
