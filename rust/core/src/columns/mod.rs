//! Layer 5: maps the terms of a pipeline to the columns of a matrix, by vocabulary or by hash.

mod feature_hashing;
mod ngram_trie;
mod term_index;

pub use feature_hashing::FeatureHasher;
pub use ngram_trie::NgramTrie;
pub use term_index::TermIndex;

use crate::base::ragged::Strings;
use crate::tables::Vocabulary;

/// A mapping from terms to columns that is fixed before the documents are read.
#[derive(Clone, Copy)]
pub enum ColumnLookup<'a> {
    Vocabulary(&'a Vocabulary),
    /// For a pipeline that has an `id_ngram_range`.
    NgramTrie(&'a NgramTrie),
    Sorted(&'a Strings),
    Hashed(FeatureHasher),
}
