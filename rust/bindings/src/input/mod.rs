//! Python objects and Arrow columns as the core's texts.

pub mod arrow;
pub mod borrowed;
pub mod csr;
pub mod dict_keys;
pub mod source;
pub mod strings;
pub mod token_lists;
