//! Learns a vocabulary.
//!
//! A fit has three stages:
//!
//! 1. [`TokenizedCorpus::add_texts`] reads the documents once. Each thread stores thread-local IDs.
//! 2. [`TokenizedCorpus::build_vocabulary`] sorts the terms and returns their [`TermCounts`], from
//!    which the caller selects the columns.
//! 3. [`IndexedCorpus::into_matrix`] converts the stored IDs, without reading the text again.

mod corpus;
mod counts;
mod deferred_stems;
mod min_df_filter;
mod ngram_sort;
mod streaming;
mod term_stats;
mod token_ids;

pub use corpus::{IndexedCorpus, TokenizedCorpus, VocabularyOptions};
pub use counts::TermCounts;
pub use streaming::StreamingCounter;
