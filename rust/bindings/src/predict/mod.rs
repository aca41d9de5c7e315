//! Linear models over documents.

pub mod decision;
pub mod scorer;
pub mod short_texts;
