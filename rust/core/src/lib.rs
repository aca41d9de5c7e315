//! Text to sparse matrices, and the jobs that use them.
//!
//! Each directory is a layer, which imports only from the layers before it. `tests/layers.rs`
//! enforces that.
//!
//! 1. [`base`]: errors, memory, flat containers and threads.
//! 2. [`simd`]: vectorized kernels.
//! 3. [`tables`]: tables from terms to 32-bit keys, and the sort of terms.
//! 4. [`analyze`]: documents to terms, by normalization, tokenization, token filters and n-grams.
//! 5. [`columns`]: terms to columns, by vocabulary or by feature hashing.
//! 6. [`matrix`]: columns to a weighted CSR matrix.
//! 7. [`search`] and [`svd`]: top-k products and the search index; the products of the SVD.
//! 8. [`jobs`]: the entry points that read documents, such as `fit`, `transform` and `predict`.
//!
//! Data flows through layers 4, 5 and 6, one chunk of documents at a time. `transform` runs all
//! three. `fit` stores the term IDs after layer 4, builds a vocabulary, and then continues.
//! `sequences` and `statistics` use the keys of the terms without building a matrix.

pub mod analyze;
pub mod base;
pub mod columns;
pub mod jobs;
pub mod matrix;
pub mod search;
pub mod simd;
pub mod svd;
pub mod tables;

pub use base::error::{Error, Result};

/// Initializes the process-wide values that dependencies create on first use, under a lock. A child
/// that is forked while another thread holds such a lock would deadlock.
pub fn initialize_globals() {
    simd::get_level_name();
    foldhash::SharedSeed::global_random();
    crossbeam_epoch::default_collector();
}
