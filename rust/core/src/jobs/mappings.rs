//! Converts rows of named values to a matrix.
//!
//! [`crate::matrix::builder`] counts keys. Here each entry has its own value, and a name that
//! repeats in a row keeps its separate entries, as in scikit-learn's `DictVectorizer`.

use std::ops::Range;

use crate::Result;
use crate::analyze::tokenize::pretokenized::TokenSuffix;
use crate::analyze::utf8;
use crate::base::alloc;
use crate::base::buffer::Buffer;
use crate::base::parallel::Workers;
use crate::base::ragged::{self, Ragged, Strings};
use crate::base::span::{Span, TermSpans, WINDOW_BYTES, check_offset};
use crate::base::text::Text;
use crate::base::uninit::extend_partitioned;
use crate::simd::{self, SORT_PADDING, dispatch};
use crate::tables::sort_terms::sort_unique_terms;
use crate::tables::{ABSENT, Interner, TermLookup, Vocabulary};

/// A part of a feature's name: its key, the separator, or its string value.
#[derive(Clone, Copy)]
pub struct NamePart<'a> {
    text: Text<'a>,
    /// The text in the low bytes, if it is ASCII and fits. One store then writes it.
    window: u128,
    is_short: bool,
}

impl<'a> NamePart<'a> {
    pub fn new(text: Text<'a>) -> Self {
        let (mut suffix, bytes) = (TokenSuffix::default(), text.as_bytes());
        if let Some(start) = suffix.len().checked_sub(bytes.len()) {
            suffix[start..].copy_from_slice(bytes);
        }
        Self::from_suffix((text, &suffix))
    }

    #[inline(always)]
    pub fn from_suffix((text, suffix): (Text<'a>, &TokenSuffix)) -> Self {
        let last_window = *suffix.last_chunk().expect("a suffix is at least one window long");
        let padding = WINDOW_BYTES.wrapping_sub(text.len());
        let window = u128::from_le_bytes(last_window).wrapping_shr(8 * (padding as u8 as u32));
        let is_ascii = window & u128::from_le_bytes([0x80; _]) == 0;
        let is_short = matches!(text, Text::Latin1(_)) & (padding <= WINDOW_BYTES) & is_ascii;
        Self { text, window, is_short }
    }
}

/// Some consecutive rows: the unit of parallel work.
#[derive(Default)]
pub struct FeatureChunk {
    names: TermSpans,
    /// The value of each name.
    values: Buffer<f64>,
    /// The key of each name, after the lookup.
    keys: Ragged<u32>,
}

impl FeatureChunk {
    pub fn row_count(&self) -> usize {
        self.names.spans.len()
    }

    /// The number of features and rows.
    pub fn work(&self) -> usize {
        self.values.len() + self.row_count()
    }

    pub fn feature_count(&self) -> usize {
        self.values.len()
    }

    pub fn clear(&mut self) {
        self.names.clear();
        self.values.clear();
    }

    /// Removes the features from `feature_count` on, which must belong to the current row.
    pub fn truncate_row(&mut self, feature_count: usize) {
        self.names.spans.items.set_len(feature_count);
        self.values.set_len(feature_count);
    }

    /// Adds a feature, whose name is the concatenation of `parts`, to the current row.
    #[inline(always)]
    pub fn push_feature<const N: usize>(&mut self, parts: [NamePart; N], value: f64) -> Result<()> {
        let start = self.names.text.len();
        if parts.iter().all(|part| part.is_short) {
            let (output, mut len) = (self.names.text.spare_mut(N * WINDOW_BYTES)?, 0);
            for part in &parts {
                output[len..len + WINDOW_BYTES].copy_from_slice(&part.window.to_le_bytes());
                len += part.text.len();
            }
            self.names.text.advance(len);
        } else {
            for part in &parts {
                write_text(part.text, &mut self.names.text)?;
            }
        }
        self.names.spans.items.push(Span::new(start, self.names.text.len()))?;
        self.values.push(value)
    }

    #[inline(always)]
    pub fn end_row(&mut self) -> Result<()> {
        check_offset(self.names.text.len())?;
        self.names.spans.end_row()
    }

    fn lookup_keys(&mut self, table: &mut impl TermLookup) -> Result<()> {
        self.keys.clear();
        table.lookup_rows(&mut self.names, &mut self.keys)
    }

    fn remove_absent_keys(&mut self) {
        if !self.keys.items.contains(&ABSENT) {
            return;
        }
        let (values, mut kept_count) = (&mut *self.values, 0);
        self.keys.retain_from(0, |index, key| {
            values[kept_count] = values[index];
            kept_count += usize::from(*key != ABSENT);
            *key != ABSENT
        });
        self.values.set_len(kept_count);
    }
}

/// Not inlined, so that the loop over short names keeps its values in registers.
#[inline(never)]
fn write_text(text: Text, output: &mut Buffer<u8>) -> Result<()> {
    utf8::encode(text, output).map(drop)
}

fn sum_work(chunks: &[FeatureChunk]) -> usize {
    chunks.iter().map(FeatureChunk::work).sum()
}

/// A CSR matrix. Until [`Self::sort_rows`], `indices` holds keys in the order of the input.
pub struct FeatureMatrix {
    pub values: Vec<f64>,
    pub indices: Vec<i32>,
    pub indptr: Vec<i64>,
    /// The rows of each chunk, and the index of the table that its keys belong to.
    chunks: Vec<(Range<usize>, usize)>,
}

impl Default for FeatureMatrix {
    fn default() -> Self {
        Self { values: Vec::new(), indices: Vec::new(), indptr: vec![0], chunks: Vec::new() }
    }
}

impl FeatureMatrix {
    /// Appends the features of `chunks` that are in `vocabulary`.
    pub fn append_known(
        &mut self,
        chunks: &mut [FeatureChunk],
        vocabulary: &Vocabulary,
        workers: &Workers,
    ) -> Result<()> {
        let table_indices = workers.map(sum_work(chunks), chunks.iter_mut(), |chunk| {
            chunk.lookup_keys(&mut &*vocabulary)?;
            chunk.remove_absent_keys();
            Ok(0)
        })?;
        self.append(chunks, &table_indices, workers)
    }

    fn append(
        &mut self,
        chunks: &[FeatureChunk],
        table_indices: &[usize],
        workers: &Workers,
    ) -> Result<()> {
        let Self { values, indices, indptr, .. } = self;
        for (chunk, &table_index) in chunks.iter().zip(table_indices) {
            let first_row = indptr.len() - 1;
            let first_entry = indptr[first_row];
            alloc::extend(indptr, chunk.keys.ends.iter().map(|&end| first_entry + end as i64))?;
            alloc::push(&mut self.chunks, (first_row..indptr.len() - 1, table_index))?;
        }
        let sizes: Vec<usize> = chunks.iter().map(|chunk| chunk.values.len()).collect();
        extend_partitioned(indices, &sizes, |indices| {
            extend_partitioned(values, &sizes, |values| {
                let tasks = chunks.iter().zip(indices).zip(values);
                workers.for_each(sum_work(chunks), tasks, |((chunk, mut indices), mut values)| {
                    indices.write(&chunk.keys.items, |key| key as i32);
                    values.write(&chunk.values, |value| value);
                    Ok(())
                })
            })
        })
    }

    /// Replaces each key by `get_column(table_index, key)`, and sorts each row stably by column.
    pub fn sort_rows(
        &mut self,
        column_count: usize,
        get_column: impl Fn(usize, u32) -> u32 + Sync,
        workers: &Workers,
    ) -> Result<()> {
        let Self { values, indices, indptr, chunks } = self;
        let sizes =
            || chunks.iter().map(|(rows, _)| (indptr[rows.end] - indptr[rows.start]) as usize);
        let work = indices.len();
        let entries = alloc::split(indices, sizes()).zip(alloc::split(values, sizes()));
        workers.for_each_with(
            &mut Vec::new(),
            work,
            chunks.iter().zip(entries),
            |_, sorter: &mut RowSorter, ((rows, table_index), (indices, values))| {
                let columns: &mut [u32] = bytemuck::cast_slice_mut(indices);
                columns.iter_mut().for_each(|key| *key = get_column(*table_index, *key));
                sorter.sort(&indptr[rows.start..=rows.end], columns, values, column_count)
            },
        )
    }
}

/// Sorts keys that have a column in their high bits and an index within the row in their low bits.
#[derive(Default)]
struct RowSorter {
    ends: Buffer<usize>,
    values: Buffer<f64>,
    keys: Buffer<u32>,
    sorted_keys: Buffer<u32>,
    /// For a row whose indices do not fit beside a column in 32 bits.
    wide_keys: Buffer<u64>,
}

impl RowSorter {
    fn sort(
        &mut self,
        indptr: &[i64],
        columns: &mut [u32],
        values: &mut [f64],
        column_count: usize,
    ) -> Result<()> {
        let index_bits = (column_count as u32 | 1).leading_zeros();
        let index_mask = (1 << index_bits) - 1;
        self.ends.clear();
        self.ends.extend(indptr[1..].iter().map(|end| (end - indptr[0]) as usize))?;
        self.values.clear();
        self.values.append(values)?;
        let rows = || ragged::ranges(&self.ends).filter(|row| row.len() > 1);
        let max_row_len = rows().map(|row| row.len()).max().unwrap_or(0);
        let keys = self.keys.storage_mut(columns.len() + SORT_PADDING)?;
        let sorted_keys = self.sorted_keys.storage_mut(simd::get_sort_capacity(max_row_len))?;
        dispatch!(simd => {
            // All keys are written first, because a short row would stall on its own stores.
            for row in rows() {
                let pairs = keys[row.clone()].iter_mut().zip(&columns[row]).enumerate();
                pairs.for_each(|(index, (key, column))| *key = column << index_bits | index as u32);
            }
            for row in rows() {
                let unsorted_values = &self.values[row.clone()];
                let (columns, values) = (&mut columns[row.clone()], &mut values[row.clone()]);
                if row.len() > index_mask as usize {
                    sort_wide_row(columns, values, unsorted_values, &mut self.wide_keys)?;
                    continue;
                }
                simd::sort(simd, &keys[row.start..], row.len(), sorted_keys);
                for ((column, value), key) in columns.iter_mut().zip(values).zip(&*sorted_keys) {
                    *column = key >> index_bits;
                    *value = unsorted_values[(key & index_mask) as usize];
                }
            }
            Ok(())
        })
    }
}

#[inline(never)]
fn sort_wide_row(
    columns: &mut [u32],
    values: &mut [f64],
    unsorted_values: &[f64],
    keys: &mut Buffer<u64>,
) -> Result<()> {
    keys.clear();
    let pairs = columns.iter().enumerate();
    keys.extend(pairs.map(|(index, &column)| u64::from(column) << 32 | index as u64))?;
    keys.sort_unstable();
    for ((column, value), &key) in columns.iter_mut().zip(values).zip(&**keys) {
        (*column, *value) = ((key >> 32) as u32, unsorted_values[key as u32 as usize]);
    }
    Ok(())
}

/// Collects the distinct names, in one table per thread.
pub struct FeatureFit {
    interners: Vec<Interner>,
    /// Whether the columns are in the order of their names, or else of their first occurrences.
    sorts_names: bool,
    matrix: Option<FeatureMatrix>,
}

impl FeatureFit {
    pub fn new(sorts_names: bool, builds_matrix: bool) -> Self {
        let matrix = builds_matrix.then(FeatureMatrix::default);
        Self { interners: Vec::new(), sorts_names, matrix }
    }

    pub fn append(&mut self, chunks: &mut [FeatureChunk], workers: &Workers) -> Result<()> {
        // One thread meets the names in the order of their first occurrences.
        let work = if self.sorts_names { sum_work(chunks) } else { 0 };
        let tasks = chunks.iter_mut();
        let table_indices =
            workers.map_with(&mut self.interners, work, tasks, |worker, interner, chunk| {
                chunk.lookup_keys(interner).map(|()| worker)
            })?;
        self.matrix.as_mut().map_or(Ok(()), |matrix| matrix.append(chunks, &table_indices, workers))
    }

    /// Returns the name of each column, and the matrix if one was requested.
    pub fn finish(self, workers: &Workers) -> Result<(Strings, Option<FeatureMatrix>)> {
        let mut matrix = self.matrix;
        let mut lists: Vec<_> = self.interners.into_iter().map(Interner::into_terms).collect();
        if !self.sorts_names {
            let names = lists.pop().unwrap_or_default();
            if let Some(matrix) = &mut matrix {
                matrix.sort_rows(names.len(), |_, key| key, workers)?;
            }
            return Ok((names, matrix));
        }
        let (names, mut ranks) = sort_unique_terms(&Vec::from_iter(&lists), workers)?;
        let ranks: Vec<_> = alloc::split(&mut ranks, lists.iter().map(Strings::len)).collect();
        if let Some(matrix) = &mut matrix {
            matrix.sort_rows(names.len(), |table, key| ranks[table][key as usize], workers)?;
        }
        Ok((names, matrix))
    }
}
