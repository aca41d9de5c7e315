//! The connected components of a matrix of matches.

use crate::Result;
use crate::base::alloc;
use crate::base::parallel::InterruptCounter;
use crate::matrix::view::CsrView;
use crate::matrix::{SparseIndex, Value};

/// Returns the group of each row of a square matrix, in which a nonzero entry joins its row and its
/// column. Groups are numbered in the order of their first rows.
pub fn find_groups<T: Value, I: SparseIndex>(matches: CsrView<T, I>) -> Result<Vec<i64>> {
    // A union-find forest in which no parent follows its child.
    let mut parents = alloc::collect(0..matches.row_count())?;
    let mut interrupt_counter = InterruptCounter::<{ 1 << 16 }>::default();
    for row in 0..matches.row_count() {
        let (columns, values) = matches.row(row);
        interrupt_counter.add_work(columns.len())?;
        for (column, _) in columns.iter().zip(values).filter(|entry| entry.1.to_f64() != 0.0) {
            let (a, b) = (find_root(&mut parents, row), find_root(&mut parents, column.to_usize()));
            parents[a.max(b)] = a.min(b);
        }
    }
    let (mut groups, mut group_count) = (alloc::zeroed(parents.len())?, 0);
    for (row, &parent) in parents.iter().enumerate() {
        groups[row] = if parent == row { group_count } else { groups[parent] };
        group_count += i64::from(parent == row);
    }
    Ok(groups)
}

fn find_root(parents: &mut [usize], mut row: usize) -> usize {
    while parents[row] != row {
        parents[row] = parents[parents[row]];
        row = parents[row];
    }
    row
}
