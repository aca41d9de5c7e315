//! Layer 6: counts each document's keys, applies the weights, and writes a CSR matrix.

pub mod builder;
mod column_counts;
mod csr;
pub(crate) mod row_counts;
pub mod scores;
pub mod transpose;
pub mod view;
pub mod weights;

pub use column_counts::count_column_nonzeros;
pub use csr::{CsrMatrix, SparseIndex, Value, Values};
