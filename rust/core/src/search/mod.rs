//! Layer 7: the rows of a sparse matrix that have the largest products with a query.
//!
//! One engine serves [`product`] and [`index`]. It adds up 16-bit upper bounds of the scores
//! (`postings`, `searcher`), and computes the exact score only of the few rows whose bound reaches
//! the k-th best score so far (`collector`). A bound only decides which rows are scored, so no
//! result depends on its rounding, on the instruction set or on the number of threads.

mod batch;
mod collector;
pub mod groups;
pub mod index;
mod kernels;
mod postings;
pub mod product;
mod pruning;
mod searcher;

pub use batch::Matches;
pub use collector::Limits;

use crate::{Error, Result};

/// Rows and columns are 32-bit, and SciPy's indices are signed.
fn check_dimension(count: usize) -> Result<()> {
    const LIMIT: usize = i32::MAX as usize;
    if count <= LIMIT { Ok(()) } else { Err(Error::MatrixTooLarge { count, limit: LIMIT }) }
}
