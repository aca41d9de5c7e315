//! Adds up a query's upper bounds, a block of rows at a time, and scores the rows that may be hits.

use std::cell::Cell;
use std::ops::Range;

use bytemuck::Zeroable;
use fearless_simd::{Simd, SimdBase, SimdMask, u16x16};

use super::collector::{Collector, Scorer};
use super::kernels::{
    BlockSums, LANES, Tile, add_dense_columns, add_postings, find_band_start, prefetch_postings,
};
use super::postings::{BLOCK_ROWS, MAX_LEVEL, Postings, STRIPE_TILES, TILE_ROWS};
use crate::Result;
use crate::base::alloc;
use crate::base::buffer::Buffer;
use crate::base::parallel::InterruptCounter;
use crate::simd::{dispatch, iter_set_bits};

/// The sum that represents a query's highest possible score, less the rounding errors.
const FULL_SCALE: usize = 65_000;
/// A term's level, factor and product are each rounded up, which adds at most this to a sum.
const MAX_TERM_ERROR: usize = 4;
/// A longer query leaves too little of the scale, so every row is scored.
const MAX_TERMS: usize = FULL_SCALE / MAX_TERM_ERROR * 3 / 4;
/// Outside this range, a score's overflow or underflow could exceed the bound's margin.
pub const BOUNDED_SCORES: Range<f64> = 1e-30..1e30;
/// With fewer postings than one in this many rows, a second pass over them is quicker than a scan.
const SCAN_RATIO: usize = 48;
/// The dense columns that are read in step. The hardware prefetcher follows only a few streams.
const DENSE_GROUP_LEN: usize = 8;
/// The rows of a band that are prefetched before the first is scored.
const MAX_PREFETCHED_ROWS: usize = 64;

/// No row's score exceeds `remainder` plus the sum of each weight times the row's magnitude.
pub struct Query<'a> {
    /// Distinct columns, with their weights.
    pub terms: &'a [(usize, f64)],
    /// Less than the collector's threshold, or zero.
    pub remainder: f64,
    /// No row's sum of products exceeds this. A lower limit makes the bounds more precise.
    pub max_score: f64,
}

struct SparseTerm {
    /// The runs that have not been added.
    runs: Range<usize>,
    factor: u16,
}

/// Converts scores to sums.
#[derive(Clone, Copy)]
struct Scale {
    factor: f64,
    remainder: f64,
    dense_count: usize,
}

impl Scale {
    /// Returns the lowest sum of a row that may reach `score`. A posting rounds its product up, so
    /// it adds at least one. A dense column rounds down, by less than one.
    #[inline(always)]
    fn get_cutoff(self, score: f64) -> u16 {
        let sum = (score - self.remainder) * self.factor - (self.dense_count + 1) as f64;
        (sum as u16).max((self.dense_count == 0).into())
    }
}

thread_local! {
    /// Zeroed sums that a finished search left. Zeroing new ones would outlast a short query.
    static SPARE_SUMS: Cell<Vec<Tile>> = const { Cell::new(Vec::new()) };
}

/// One thread's buffers.
#[derive(Default)]
pub struct Searcher {
    /// The sum of each row of a block. All are zero between blocks.
    sums: Vec<Tile>,
    sparse_terms: Vec<SparseTerm>,
    /// The postings that were added to the current block.
    added: Vec<Range<usize>>,
    /// The index and the factor of each dense column.
    dense_terms: Vec<(usize, u16)>,
    /// The largest sum of each group of rows that reached the cutoff. After a scan, a group is one
    /// lane of a tile. Otherwise it is one row.
    maxima: Buffer<u16>,
    /// The tile of each `LANES` groups, or the row of each group.
    locations: Buffer<u32>,
    candidates: Buffer<u32>,
    interrupt_counter: InterruptCounter<{ 1 << 12 }>,
}

impl Searcher {
    /// Gives `collector` every row of `index` that shares a column with `query` and may be a hit.
    pub fn search(
        &mut self,
        index: &Postings,
        query: &Query,
        scorer: &impl Scorer,
        collector: &mut Collector,
    ) -> Result<()> {
        if query.terms.len() > MAX_TERMS {
            return index.rows.clone().try_for_each(|row| {
                self.interrupt_counter.add_work(1)?;
                collector.score_rows(row..row + 1, scorer)
            });
        }
        self.sums = SPARE_SUMS.take();
        if self.sums.is_empty() {
            self.sums = alloc::zeroed(size_of::<BlockSums>() / size_of::<Tile>())?;
        }
        let scale = self.prepare_terms(index, query)?;
        let mut block = 0;
        while block < index.rows.len().div_ceil(BLOCK_ROWS) {
            let rows = block * BLOCK_ROWS..index.rows.len().min((block + 1) * BLOCK_ROWS);
            let next_block = dispatch!(simd => self.add_runs(simd, index, block));
            block = if scale.dense_count > 0 { block + 1 } else { next_block };
            let posting_count: usize = self.added.iter().map(Range::len).sum();
            let needs_scan = scale.dense_count > 0 || posting_count * SCAN_RATIO >= rows.len();
            let cutoff = scale.get_cutoff(collector.min_score());
            self.maxima.clear();
            self.locations.clear();
            if needs_scan {
                dispatch!(simd => self.scan_block(simd, index, rows.clone(), cutoff))?;
            } else {
                self.revisit_postings(index, posting_count, cutoff)?;
                dispatch!(_ => self.retain_allowed(index.rows.start + rows.start, scorer));
            }
            if !self.maxima.is_empty() {
                let rows = index.rows.start + rows.start..index.rows.start + rows.end;
                self.score_groups(rows, needs_scan, scale, scorer, collector)?;
            }
            if needs_scan {
                self.locations.iter().for_each(|&tile| self.sums[tile as usize] = Tile::zeroed());
            }
            self.interrupt_counter.add_work(query.terms.len().div_ceil(16))?;
        }
        SPARE_SUMS.set(std::mem::take(&mut self.sums));
        Ok(())
    }

    fn prepare_terms(&mut self, index: &Postings, query: &Query) -> Result<Scale> {
        let get_bound =
            |&(column, weight): &(usize, f64)| weight * index.get_column(column).0.max_magnitude;
        let max_score = query.terms.iter().map(get_bound).sum::<f64>().min(query.max_score);
        let full_scale = (FULL_SCALE - MAX_TERM_ERROR * query.terms.len()) as f64;
        // With a factor of zero, every row that shares a column is scored.
        let factor = if BOUNDED_SCORES.contains(&max_score) { full_scale / max_score } else { 0.0 };
        self.sparse_terms.clear();
        self.dense_terms.clear();
        self.added.clear();
        alloc::reserve(&mut self.added, query.terms.len())?;
        for term in query.terms {
            let factor = (get_bound(term) * factor * (65536.0 / MAX_LEVEL)) as u16 + 1;
            let (column, runs) = index.get_column(term.0);
            if let Some(dense_index) = column.get_dense_index() {
                alloc::push(&mut self.dense_terms, (dense_index, factor))?;
            } else if !runs.is_empty() {
                prefetch_postings(&index.postings, index.runs[runs.start].start as usize);
                alloc::push(&mut self.sparse_terms, SparseTerm { runs, factor })?;
            }
        }
        Ok(Scale { factor, remainder: query.remainder, dense_count: self.dense_terms.len() })
    }

    /// Adds the postings of `block`, and returns the next block that has any.
    #[inline(always)]
    fn add_runs<S: Simd>(&mut self, simd: S, index: &Postings, block: usize) -> usize {
        let (sums, mut next_block) = (get_block_sums(&mut self.sums), usize::MAX);
        self.added.clear();
        for SparseTerm { runs, factor } in &mut self.sparse_terms {
            let get_block = |runs: &Range<usize>| {
                runs.clone().next().map_or(usize::MAX, |run| index.runs[run].block as usize)
            };
            if get_block(runs) == block {
                let [start, end] = [0, 1].map(|i| index.runs[runs.start + i].start as usize);
                prefetch_postings(&index.postings, end);
                add_postings(simd, sums, &index.postings[start..end], *factor);
                self.added.push(start..end);
                runs.start += 1;
            }
            next_block = next_block.min(get_block(runs));
        }
        next_block
    }

    /// Makes a group of each row whose sum reaches `cutoff`, and zeroes the sums.
    #[inline(never)]
    fn revisit_postings(
        &mut self,
        index: &Postings,
        posting_count: usize,
        cutoff: u16,
    ) -> Result<()> {
        let sums = get_block_sums(&mut self.sums);
        let maxima = self.maxima.spare_mut(posting_count)?;
        let (rows, mut count) = (self.locations.spare_mut(posting_count)?, 0);
        for run in &self.added {
            for posting in &index.postings[run.clone()] {
                let sum = std::mem::take(&mut sums[usize::from(posting.row)]);
                (maxima[count], rows[count]) = (sum, posting.row.into());
                count += usize::from(sum >= cutoff);
            }
        }
        self.maxima.advance(count);
        self.locations.advance(count);
        Ok(())
    }

    /// Filters groups of one row. No branch depends on the filter, so its cache misses overlap.
    #[inline(always)]
    fn retain_allowed(&mut self, first_row: usize, scorer: &impl Scorer) {
        let (maxima, rows, mut count) = (&mut *self.maxima, &mut *self.locations, 0);
        for index in 0..rows.len() {
            let row = rows[index];
            (maxima[count], rows[count]) = (maxima[index], row);
            count += usize::from(scorer.is_allowed(first_row + row as usize));
        }
        self.maxima.set_len(count);
        self.locations.set_len(count);
    }

    /// Adds the dense columns. Then makes groups of each tile with a sum that reaches `cutoff`, and
    /// zeroes the other tiles.
    #[inline(always)]
    fn scan_block<S: Simd>(
        &mut self,
        simd: S,
        index: &Postings,
        block: Range<usize>,
        cutoff: u16,
    ) -> Result<()> {
        let sums = &mut self.sums[..block.len().div_ceil(TILE_ROWS)];
        let maxima = self.maxima.spare_mut(sums.len() * LANES)?.as_chunks_mut::<LANES>().0;
        let (tiles, mut count) = (self.locations.spare_mut(sums.len())?, 0);
        for (first_tile, sums) in (0..).step_by(STRIPE_TILES).zip(sums.chunks_mut(STRIPE_TILES)) {
            let stripe = index.get_stripe(block.start + first_tile * TILE_ROWS);
            for terms in self.dense_terms.chunks(DENSE_GROUP_LEN) {
                add_dense_columns(simd, sums, stripe, terms);
            }
            for (tile_index, tile) in (first_tile as u32..).zip(sums) {
                let mut maximum = u16x16::splat(simd, 0);
                for lanes in tile.0.as_chunks::<LANES>().0 {
                    maximum = maximum.max(u16x16::load_array_ref(simd, lanes));
                }
                if maximum.simd_ge(cutoff).any_true() {
                    maximum.store_array(&mut maxima[count]);
                    tiles[count] = tile_index;
                    count += 1;
                } else {
                    for lanes in tile.0.as_chunks_mut::<LANES>().0 {
                        u16x16::splat(simd, 0).store_array(lanes);
                    }
                }
            }
        }
        self.maxima.advance(count * LANES);
        self.locations.advance(count);
        Ok(())
    }

    /// Scores the rows of the groups in bands of descending sums. The first band has about k rows,
    /// whose scores usually raise the cutoff above all the others.
    fn score_groups(
        &mut self,
        rows: Range<usize>,
        is_scanned: bool,
        scale: Scale,
        scorer: &impl Scorer,
        collector: &mut Collector,
    ) -> Result<()> {
        let (mut rank, mut band_end) = (collector.k().saturating_add(1), 1 << u16::BITS);
        loop {
            let cutoff = u32::from(scale.get_cutoff(collector.min_score()));
            if cutoff >= band_end {
                return Ok(());
            }
            band_end =
                dispatch!(simd => self.select_band(simd, is_scanned, rank, cutoff..band_end))?;
            self.interrupt_counter.add_work(self.candidates.len())?;
            // The last tile may extend past the last row.
            let candidates = (self.candidates.iter())
                .map(|&row| rows.start + row as usize)
                .filter(|&row| row < rows.end);
            candidates.clone().take(MAX_PREFETCHED_ROWS).for_each(|row| scorer.prefetch(row));
            collector.score_rows(candidates, scorer)?;
            rank = rank.saturating_mul(4);
        }
    }

    /// Sets the candidates to the rows in the upper band of `sums` above whose start about `rank`
    /// groups lie. Returns that start.
    #[inline(always)]
    fn select_band<S: Simd>(
        &mut self,
        simd: S,
        is_scanned: bool,
        rank: usize,
        sums: Range<u32>,
    ) -> Result<u32> {
        let padding = self.maxima.len().wrapping_neg() % LANES;
        let maxima = self.maxima.zero_padded(padding)?.as_chunks::<LANES>().0;
        let band = find_band_start(simd, maxima, rank, sums.clone())..sums.end;
        let all_sums: &[u16] = bytemuck::cast_slice(&self.sums);
        self.candidates.clear();
        for (index, lanes) in maxima.iter().enumerate() {
            let mask = u16x16::load_array_ref(simd, lanes).simd_ge(band.start as u16);
            if !mask.any_true() {
                continue;
            }
            for lane in iter_set_bits(&[mask.to_bitmask()]) {
                let (output, mut count) = (self.candidates.spare_mut(TILE_ROWS / LANES)?, 0);
                if is_scanned {
                    let first_row = self.locations[index] as usize * TILE_ROWS + lane;
                    for row in (0..TILE_ROWS / LANES).map(|step| first_row + step * LANES) {
                        output[count] = row as u32;
                        let offset = u32::from(all_sums[row]).wrapping_sub(band.start);
                        count += usize::from(offset < band.end - band.start);
                    }
                } else {
                    output[0] = self.locations[index * LANES + lane];
                    count = usize::from(u32::from(lanes[lane]) < band.end);
                }
                self.candidates.advance(count);
            }
        }
        Ok(band.start)
    }
}

#[inline(always)]
fn get_block_sums(tiles: &mut [Tile]) -> &mut BlockSums {
    bytemuck::cast_slice_mut(tiles).first_chunk_mut().expect("there is a sum for every row")
}
