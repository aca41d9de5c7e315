//! The sign convention of singular vectors.

use super::{Float, PRODUCTS_PER_TASK, PRODUCTS_PER_WORK_UNIT};
use crate::Result;
use crate::base::alloc;
use crate::base::parallel::Workers;
use crate::simd::dispatch;

/// Negates each column of the row-major `vectors` whose first entry of largest magnitude is
/// negative, as scikit-learn's `svd_flip` does. Returns the factor of each column: 1 or -1.
pub fn normalize_signs<T: Float>(
    vectors: &mut [T],
    column_count: usize,
    workers: &Workers,
) -> Result<Vec<T>> {
    if vectors.is_empty() {
        return alloc::collect(std::iter::repeat_n(T::from_f64(1.0), column_count));
    }
    let task_len = PRODUCTS_PER_TASK.next_multiple_of(column_count);
    let work = vectors.len() / PRODUCTS_PER_WORK_UNIT;
    let find_extremes = |rows: &[T]| {
        let mut extremes = alloc::zeroed::<T>(column_count)?;
        dispatch!(_ => for row in rows.chunks_exact(column_count) {
            for (extreme, &value) in extremes.iter_mut().zip(row) {
                *extreme = if value.abs() > extreme.abs() { value } else { *extreme };
            }
        });
        Ok(extremes)
    };
    let task_extremes = workers.map(work, vectors.chunks(task_len), find_extremes)?;
    let mut signs = find_extremes(&task_extremes.concat())?;
    signs.iter_mut().for_each(|sign| *sign = T::from_f64(sign.to_f64().signum()));
    workers.for_each(work, vectors.chunks_mut(task_len), |rows| {
        dispatch!(_ => for row in rows.chunks_exact_mut(column_count) {
            row.iter_mut().zip(&signs).for_each(|(value, &sign)| *value = *value * sign);
        });
        Ok(())
    })?;
    Ok(signs)
}
