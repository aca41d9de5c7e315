//! Layer 4: turns documents into terms.
//!
//! The stages are [`chunking`], [`normalize`], [`tokenize`], [`filters`] and [`ngrams`], in that
//! order. [`pipeline`] runs them.

pub mod chunking;
pub mod filters;
pub mod ngrams;
pub mod normalize;
pub mod pipeline;
pub mod tokenize;
pub mod utf8;
