//! Layer 1: errors, memory, flat containers and threads, which every other layer uses.

pub mod alloc;
#[cfg(target_os = "linux")]
pub mod allocator;
pub mod buffer;
pub(crate) mod error;
pub mod parallel;
pub mod prefetch;
pub mod ragged;
pub(crate) mod span;
pub mod text;
pub(crate) mod uninit;
