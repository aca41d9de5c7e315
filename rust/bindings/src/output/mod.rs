//! The core's results as NumPy arrays, and their weights.

pub mod array;
pub mod logarithm;
pub mod matrix;
pub mod weights;
