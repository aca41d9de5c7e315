//! The running frequencies of one term.

use std::ops::AddAssign;

use bytemuck::Zeroable;

/// `Count` is `u32` where the corpus has fewer than 2³² tokens, and otherwise `i64`.
#[derive(Clone, Copy, Default, Zeroable)]
#[repr(C)]
pub struct TermStats<Count> {
    /// The document of the latest occurrence, or zero if there was none.
    last_document: u32,
    pub document_frequency: u32,
    pub collection_frequency: Count,
}

impl<Count: AddAssign + From<u8>> TermStats<Count> {
    /// Counts an occurrence without a branch. `document` is not zero, and the occurrences in one
    /// document are consecutive.
    #[inline(always)]
    pub fn add_occurrence(&mut self, document: u32) {
        self.document_frequency += u32::from(self.last_document != document);
        self.last_document = document;
        self.collection_frequency += Count::from(1);
    }
}
