//! Lists of lists, stored flat.

use std::ops::Range;

use bytemuck::Pod;

use crate::Result;
use crate::base::buffer::Buffer;

#[derive(Debug, Clone, Default)]
pub struct Ragged<T> {
    pub items: Buffer<T>,
    /// The end offset of each row in `items`.
    pub ends: Buffer<usize>,
}

/// Strings in UTF-8, in which lone surrogates are encoded like any other code point. The order of
/// their bytes is the order of their code points.
pub type Strings = Ragged<u8>;

impl<T: Pod> Ragged<T> {
    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub fn clear(&mut self) {
        self.items.clear();
        self.ends.clear();
    }

    #[inline]
    pub fn start(&self, row: usize) -> usize {
        if row == 0 { 0 } else { self.ends[row - 1] }
    }

    #[inline]
    pub fn range(&self, row: usize) -> Range<usize> {
        self.start(row)..self.ends[row]
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[T] {
        &self.items[self.range(row)]
    }

    #[inline]
    pub fn ranges(&self) -> impl ExactSizeIterator<Item = Range<usize>> {
        ranges(&self.ends)
    }

    #[inline]
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[T]> {
        let items = &*self.items;
        self.ranges().map(move |range| &items[range])
    }

    /// Ends a row, which consists of the items appended since the previous row.
    #[inline]
    pub fn end_row(&mut self) -> Result<()> {
        self.ends.push(self.items.len())
    }

    #[inline]
    pub fn push(&mut self, row: &[T]) -> Result<()> {
        self.items.append(row)?;
        self.end_row()
    }

    /// Removes the items for which `predicate` is false from rows `first_row..`, without branching
    /// on the result. `predicate` receives the item's index, and may modify the item.
    #[inline(always)]
    pub fn retain_from(
        &mut self,
        first_row: usize,
        mut predicate: impl FnMut(usize, &mut T) -> bool,
    ) {
        let (mut read_index, mut write_index) = (self.start(first_row), self.start(first_row));
        let items = &mut *self.items;
        for end in &mut self.ends[first_row..] {
            for i in read_index..*end {
                let mut item = items[i];
                let is_kept = predicate(i, &mut item);
                items[write_index] = item;
                write_index += usize::from(is_kept);
            }
            (read_index, *end) = (*end, write_index);
        }
        self.items.set_len(write_index);
    }

    /// Appends rows with the lengths of `rows` of `other`, for the caller to overwrite.
    pub fn grow_like<U: Pod>(&mut self, other: &Ragged<U>, rows: Range<usize>) -> Result<&mut [T]> {
        let (source_start, target_start) = (other.start(rows.start), self.items.len());
        self.ends
            .extend(other.ends[rows.clone()].iter().map(|end| end - source_start + target_start))?;
        self.items.grow(other.start(rows.end) - source_start)
    }

    /// Returns the range of each of `rows` within [`Self::flat_items`] of the same rows.
    #[inline]
    pub fn relative_ranges(
        &self,
        rows: Range<usize>,
    ) -> impl ExactSizeIterator<Item = Range<usize>> {
        let (base, mut start) = (self.start(rows.start), 0);
        self.ends[rows].iter().map(move |end| std::mem::replace(&mut start, end - base)..end - base)
    }

    /// Appends a copy of `rows` of `other`.
    pub fn append_rows(&mut self, other: &Self, rows: Range<usize>) -> Result<()> {
        self.grow_like(other, rows.clone())?.copy_from_slice(other.flat_items(rows));
        Ok(())
    }

    /// Copies `rows`, with an empty row at each index for which `is_cleared` is true.
    pub fn copy_rows(
        &self,
        rows: Range<usize>,
        is_cleared: impl Fn(usize) -> bool,
    ) -> Result<Self> {
        let mut copy = Self { items: Buffer::default(), ends: Buffer::default() };
        let mut start = rows.start;
        for index in rows.clone().filter(|&index| is_cleared(index)) {
            copy.append_rows(self, start..index)?;
            copy.end_row()?;
            start = index + 1;
        }
        copy.append_rows(self, start..rows.end)?;
        Ok(copy)
    }

    /// Copies the rows at `indices`, which must be in bounds.
    pub fn select(&self, mut indices: impl Iterator<Item = usize>) -> Result<Self> {
        let mut selected = Self { items: Buffer::default(), ends: Buffer::default() };
        indices.try_for_each(|index| selected.push(self.row(index)))?;
        Ok(selected)
    }

    /// Returns the concatenated items of `rows`.
    pub fn flat_items(&self, rows: Range<usize>) -> &[T] {
        &self.items[self.start(rows.start)..self.start(rows.end)]
    }
}

/// Returns the consecutive ranges that start at zero and end at `ends`.
#[inline]
pub fn ranges(ends: &[usize]) -> impl ExactSizeIterator<Item = Range<usize>> {
    let mut start = 0;
    ends.iter().map(move |&end| std::mem::replace(&mut start, end)..end)
}
