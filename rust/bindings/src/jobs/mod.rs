//! The functions that run a pipeline over a source of documents.

pub mod fit;
pub mod hashing;
pub mod sequences;
pub mod statistics;
pub mod term_lists;
pub mod transform;
