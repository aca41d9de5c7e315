//! Top-k products and the search index.

pub mod index;
pub mod product;
