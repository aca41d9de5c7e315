//! Writes a text as UTF-8, with each character replaced by its folded byte sequence.
//!
//! A [`PageSource`] supplies the mapping on demand, one page of code points at a time. The result
//! can therefore follow the caller's version of Unicode rather than Rust's.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use fearless_simd::Simd;
use once_cell::race::OnceBox;

use crate::base::buffer::Buffer;
use crate::base::prefetch::prefetch;
use crate::base::ragged::Strings;
use crate::base::text::{SEPARATOR, TEXT_PREFETCH_BYTES, Text};
use crate::simd::fold::{BLOCK_LEN, Case, EMPTY_SEQUENCE, PADDING_BYTE, UNKNOWN_SEQUENCE};
use crate::simd::{CodeUnit, dispatch, fold};
use crate::{Error, Result, simd};

pub const PAGE_LEN: usize = 256;
const PAGE_COUNT: usize = (char::MAX as usize + 1) / PAGE_LEN;
const PACKED_TABLE_LEN: usize = 2 << 16;
/// The maximum number of characters that are looked up before their sequences are written.
const BATCH_LEN: usize = 8 * BLOCK_LEN;

const CAPITAL_SIGMA: u32 = 'Σ' as u32;
const FINAL_SIGMA: u32 = 'ς' as u32;

/// How a character affects whether a nearby sigma is word-final.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Casing {
    Uncased,
    Cased,
    Ignorable,
}

/// Returns the folded sequence and the casing of [`PAGE_LEN`] characters, given the first code
/// point.
pub type PageSource = Box<dyn Fn(u32) -> Result<(Strings, Vec<Casing>)> + Send + Sync>;

struct Page {
    sequences: Strings,
    casing: Vec<Casing>,
}

type PackedTable = [AtomicU32; PACKED_TABLE_LEN];

#[inline(always)]
fn get_packed_sequence(table: &PackedTable, code_point: u32) -> u32 {
    table.get(code_point as usize).map_or(UNKNOWN_SEQUENCE, |sequence| sequence.load(Relaxed))
}

pub struct Folding {
    /// The case mapping of ASCII, which bypasses the pages.
    pub(super) case: Case,
    source: PageSource,
    /// Threads may race to fill a page. A lock could deadlock with the caller's locks.
    pages: Box<[OnceBox<Page>]>,
    /// The packed sequence of each character of the first two planes, or [`UNKNOWN_SEQUENCE`].
    packed: Box<PackedTable>,
}

impl Folding {
    pub fn new(case: Case, source: PageSource) -> Self {
        let pages = (0..PAGE_COUNT).map(|_| OnceBox::new()).collect();
        Self { case, source, pages, packed: bytemuck::zeroed_box() }
    }

    /// Appends each folded text and a [`SEPARATOR`] to `out`, and the text's end offset to `ends`.
    pub fn write(
        &self,
        texts: &[Text],
        decoded: &mut Buffer<u32>,
        out: &mut Buffer<u8>,
        ends: &mut Buffer<usize>,
    ) -> Result<()> {
        let (ends, mut start) = (ends.grow(texts.len())?, out.len());
        let sequences = &mut [EMPTY_SEQUENCE; BATCH_LEN + BLOCK_LEN];
        dispatch!(simd => {
            for (i, (&text, end)) in texts.iter().zip(ends).enumerate() {
                texts.get(i + 2).inspect(|upcoming| upcoming.prefetch());
                match text {
                    Text::Latin1(units) => self.write_units(simd, units, sequences, out),
                    Text::Ucs2(units) => self.write_units(simd, units, sequences, out),
                    Text::Ucs4(units) => self.write_units(simd, units, sequences, out),
                    Text::Utf8(bytes) if self.write_ascii(simd, bytes, out)? == bytes.len() => {
                        Ok(())
                    }
                    Text::Utf8(bytes) => {
                        // The folding of a sigma depends on the preceding text, so this restarts
                        // the text.
                        out.set_len(start);
                        simd::decode_utf8(bytes, decoded)?;
                        self.write_units(simd, decoded, sequences, out)
                    }
                    Text::Pretokenized(bytes) => out.append(bytes),
                }?;
                (*end, start) = (out.len(), out.len() + 1);
                out.push(SEPARATOR)?;
            }
            Ok(())
        })
    }

    /// Uses the table only from a non-ASCII character up to the next all-ASCII block.
    #[inline(always)]
    fn write_units<S: Simd, U: CodeUnit>(
        &self,
        simd: S,
        units: &[U],
        sequences: &mut [u32; BATCH_LEN + BLOCK_LEN],
        out: &mut Buffer<u8>,
    ) -> Result<()> {
        let (packed, mut index) = (&*self.packed, 0);
        while let Some(&unit) = units.get(index) {
            if unit.into() < 0x80 {
                index += self.write_ascii(simd, &units[index..], out)?;
                if index == units.len() {
                    break;
                }
            }
            let batch = &units[index..units.len().min(index + BATCH_LEN)];
            let mut len = batch.len();
            for (block_index, block) in batch.as_chunks().0.iter().enumerate().skip(1) {
                if fold::is_ascii(simd, block) {
                    len = block_index * BLOCK_LEN;
                    break;
                }
            }
            // A vector load stalls on recent scalar stores, so a whole batch is stored before it.
            sequences[len..len + BLOCK_LEN].fill(EMPTY_SEQUENCE);
            for (sequence, &unit) in sequences.iter_mut().zip(&batch[..len]) {
                *sequence = get_packed_sequence(packed, unit.into());
            }
            let sequences = &sequences[..len.next_multiple_of(BLOCK_LEN)];
            match fold::write_sequences(simd, sequences, out.spare_mut(4 * sequences.len())?) {
                Some(written) => out.advance(written),
                None => self.write_scalar(units, index..index + len, out)?,
            }
            index += len;
        }
        Ok(())
    }

    /// Writes the units up to the first that is not ASCII, and returns their number.
    #[inline(always)]
    fn write_ascii<S: Simd, U: CodeUnit>(
        &self,
        simd: S,
        units: &[U],
        out: &mut Buffer<u8>,
    ) -> Result<usize> {
        let (output, mut index) = (out.spare_mut(units.len() + BLOCK_LEN)?, 0);
        let (blocks, tail) = units.as_chunks();
        let mut stop_mask = 0;
        for block in blocks {
            prefetch(units, units.len().min(index + TEXT_PREFETCH_BYTES / size_of::<U>()));
            stop_mask = fold::write_ascii(simd, block, self.case, &mut output[index..]);
            if stop_mask != 0 {
                break;
            }
            index += BLOCK_LEN;
        }
        if stop_mask == 0 {
            let mut padded = [U::zeroed(); BLOCK_LEN];
            padded[..tail.len()].copy_from_slice(tail);
            stop_mask =
                fold::write_ascii(simd, &padded, self.case, &mut output[index..]) | 1 << tail.len();
        }
        index += stop_mask.trailing_zeros() as usize;
        out.advance(index);
        Ok(index)
    }

    #[inline(never)]
    fn write_scalar<U: CodeUnit>(
        &self,
        units: &[U],
        range: Range<usize>,
        out: &mut Buffer<u8>,
    ) -> Result<()> {
        for index in range {
            match get_packed_sequence(&self.packed, units[index].into()) {
                UNKNOWN_SEQUENCE => out.append(self.get_unpacked_sequence(units, index)?)?,
                sequence => {
                    out.spare_mut(4)?.copy_from_slice(&sequence.to_le_bytes());
                    out.advance(4 - (sequence ^ EMPTY_SEQUENCE).leading_zeros() as usize / 8);
                }
            }
        }
        Ok(())
    }

    fn get_unpacked_sequence<U: CodeUnit>(&self, units: &[U], index: usize) -> Result<&[u8]> {
        let mut code_point = units[index].into();
        if code_point == CAPITAL_SIGMA
            && self.case != Case::Keep
            && self.is_next_cased(units[..index].iter().rev())?
            && !self.is_next_cased(units[index + 1..].iter())?
        {
            code_point = FINAL_SIGMA;
        }
        Ok(self.get_page(code_point)?.sequences.row(code_point as usize % PAGE_LEN))
    }

    fn is_next_cased<'a, U: CodeUnit>(&self, units: impl Iterator<Item = &'a U>) -> Result<bool> {
        for &unit in units {
            match self.get_page(unit.into())?.casing[unit.into() as usize % PAGE_LEN] {
                Casing::Ignorable => {}
                casing => return Ok(casing == Casing::Cased),
            }
        }
        Ok(false)
    }

    fn get_page(&self, code_point: u32) -> Result<&Page> {
        let page = self.pages.get(code_point as usize / PAGE_LEN);
        page.ok_or(Error::InvalidCodePoint { code_point })?.get_or_try_init(|| {
            let first = code_point - code_point % PAGE_LEN as u32;
            let (sequences, casing) = (self.source)(first)?;
            for ((code_point, sequence), packed) in
                (first..).zip(sequences.rows()).zip(self.packed.iter().skip(first as usize))
            {
                if sequence.len() <= 4 && code_point != CAPITAL_SIGMA {
                    let bytes =
                        std::array::from_fn(|i| sequence.get(i).copied().unwrap_or(PADDING_BYTE));
                    packed.store(u32::from_le_bytes(bytes), Relaxed);
                }
            }
            Ok(Box::new(Page { sequences, casing }))
        })
    }
}
