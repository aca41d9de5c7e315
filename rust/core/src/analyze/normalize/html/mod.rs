//! Removes HTML and XML markup, and decodes entities.
//!
//! Corpora mix markup with plain text. A tokenizer that follows the HTML standard, such as html5gum
//! or html5ever, must read `dose<max and level>min` as a tag, drop everything after an unclosed
//! `x<y`, and read CDATA as a comment. Deciding what is a tag is most of the work, so this module has
//! its own scanner, which copies the text between `<` and `&` with `memchr`.

mod elements;
mod entities;
mod revision1;
mod scanner;
mod tag;

use crate::Result;
use crate::base::buffer::Buffer;

/// The rules by which markup is removed. Stored models depend on them, so a change needs a new one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HtmlRevision {
    /// Revision 1: a tag is told from text by its number of words.
    WordCount,
    /// Revision 2: a tag is told from text by its attributes and its end tag.
    Attributes,
}

impl HtmlRevision {
    pub(super) fn strip_markup(self, text: &[u8], out: &mut Buffer<u8>) -> Result<()> {
        match self {
            Self::WordCount => revision1::strip_markup(text, out),
            Self::Attributes => scanner::strip_markup(text, out),
        }
    }
}
