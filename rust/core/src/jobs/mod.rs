//! Layer 8: the operations that callers run. Each combines the lower layers over batches of
//! documents.

pub mod delimited;
pub mod fit;
pub mod mappings;
pub mod predict;
pub mod search_index;
pub mod sequences;
pub mod statistics;
pub mod term_lists;
pub mod transform;
