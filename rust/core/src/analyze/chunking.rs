//! Splits a batch of texts into chunks, the units of parallel work.

use std::ops::Range;

use crate::Result;
use crate::base::alloc;
use crate::base::text::Text;

/// The terms in a chunk of short documents: few enough that every stage runs in the L2 cache.
const CHUNK_WORK: usize = 8 << 10;
/// The terms in a fragment of a long document. The rows of the fragments must be summed, so
/// fragments are larger than chunks.
const FRAGMENT_WORK: usize = 32 << 10;
/// More than the whitespace that normalization removes after a soft hyphen.
const MAX_LINE_BREAK_UNITS: usize = 32;

impl Text<'_> {
    fn get_unit(self, index: usize) -> u32 {
        match self {
            Self::Utf8(units) | Self::Latin1(units) | Self::Pretokenized(units) => {
                units[index].into()
            }
            Self::Ucs2(units) => units[index].into(),
            Self::Ucs4(units) => units[index],
        }
    }

    /// Splits the text at the first position from `min_len` on that `split_policy` allows.
    pub(crate) fn split_after(self, min_len: usize, split_policy: SplitPolicy) -> (Self, Self) {
        let len = self.len();
        let is_whitespace = |index| matches!(self.get_unit(index), 0x20 | 0x0A);
        // A word continues after a soft hyphen at the end of a line.
        let follows_soft_hyphen = |index: usize| {
            let mut units = (0..index).rev().take(MAX_LINE_BREAK_UNITS).map(|i| self.get_unit(i));
            units.find(|&unit| unit > 0x20) == Some(0xAD)
        };
        let index = match split_policy {
            SplitPolicy::Never => None,
            SplitPolicy::AtWhitespace => {
                (min_len..len).find(|&index| is_whitespace(index) && !follows_soft_hyphen(index))
            }
            SplitPolicy::AtWhitespaceRunStart => (min_len..len).find(|&index| {
                is_whitespace(index) && (0x21..0x7F).contains(&self.get_unit(index - 1))
            }),
        };
        let index = index.unwrap_or(len);
        (self.slice(0..index), self.slice(index..len))
    }
}

/// Where a document can be split without changing its tokens.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SplitPolicy {
    Never,
    /// Before any space or newline.
    AtWhitespace,
    /// Before a space or newline that follows printable ASCII, and so starts a run of whitespace.
    AtWhitespaceRunStart,
}

/// The properties of a chunk that scheduling uses.
#[derive(Debug, Clone, Copy, Default)]
pub struct ChunkCost {
    /// The estimated number of terms.
    pub work: usize,
    /// Whether its document continues in the next chunk.
    pub continues: bool,
}

/// Several short documents, or one fragment of a long one.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Chunk<'a> {
    Documents(&'a [Text<'a>]),
    /// N-grams that start in `text` may extend into `remainder`.
    Fragment {
        text: Text<'a>,
        remainder: Text<'a>,
    },
}

impl<'a> Chunk<'a> {
    /// Returns the texts of the chunk, without the remainder of a fragment.
    pub fn texts(&self) -> &[Text<'a>] {
        match self {
            Self::Documents(texts) => texts,
            Self::Fragment { text, .. } => std::slice::from_ref(text),
        }
    }
}

/// Splits a batch into chunks. `density` is the estimated number of terms per eight code units.
pub(crate) fn make_chunks<'a>(
    texts: &'a [Text<'a>],
    density: usize,
    split_policy: SplitPolicy,
) -> Result<(Vec<Chunk<'a>>, Vec<ChunkCost>)> {
    let estimate_work = |text: Text| 2 + text.len().saturating_mul(density) / 8;
    let (mut chunks, mut costs) = (Vec::new(), Vec::new());
    let mut push_chunk = |chunk, work, continues| {
        alloc::push(&mut chunks, chunk)?;
        alloc::push(&mut costs, ChunkCost { work, continues })
    };
    let is_long = |text: Text| estimate_work(text) > 2 * FRAGMENT_WORK;
    let mut texts = texts;
    while let Some(&first) = texts.first() {
        let (mut count, mut work) = (1, estimate_work(first));
        if is_long(first) {
            let mut remainder = first;
            while !remainder.is_empty() {
                let text;
                (text, remainder) =
                    remainder.split_after((FRAGMENT_WORK * 8 / density).max(1), split_policy);
                push_chunk(
                    Chunk::Fragment { text, remainder },
                    estimate_work(text),
                    !remainder.is_empty(),
                )?;
            }
        } else {
            while work < CHUNK_WORK && texts.get(count).is_some_and(|&text| !is_long(text)) {
                work += estimate_work(texts[count]);
                count += 1;
            }
            push_chunk(Chunk::Documents(&texts[..count]), work, false)?;
        }
        texts = &texts[count..];
    }
    Ok((chunks, costs))
}

pub(crate) fn sum_work(costs: &[ChunkCost]) -> usize {
    costs.iter().fold(0, |sum, cost| sum.saturating_add(cost.work))
}

/// Groups consecutive chunks into ranges of at least `min_work` that do not split a document.
pub(crate) fn group_chunks(
    costs: &[ChunkCost],
    min_work: usize,
) -> impl Iterator<Item = Range<usize>> + Send {
    let mut end = 0;
    std::iter::from_fn(move || {
        let (start, mut work) = (end, 0usize);
        while let Some(cost) = costs.get(end) {
            work = work.saturating_add(cost.work);
            end += 1;
            if work >= min_work && !cost.continues {
                break;
            }
        }
        (start < end).then_some(start..end)
    })
}
