//! Layer 3: tables that map terms to 32-bit keys, and the parallel sort of terms.

mod binary_search;
mod interner;
mod lookup;
pub(crate) mod parallel_insert;
pub(crate) mod sort_terms;
mod term_table;
pub(crate) mod term_writer;
mod vocabulary;

pub(crate) use interner::Interner;
pub use lookup::{ABSENT, TermLookup};
pub(crate) use lookup::{LookupInterruptCounter, TERMS_PER_INTERRUPT_CHECK, check_term_count};
pub(crate) use term_table::get_bucket_index;
pub use vocabulary::Vocabulary;
