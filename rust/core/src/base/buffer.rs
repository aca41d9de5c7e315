//! A growable buffer for hot loops.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;

use crate::Result;
use crate::base::alloc::reserve;

/// A vector whose spare capacity is initialized, so that a loop can store a whole SIMD register, or
/// store unconditionally and advance conditionally, without `unsafe`.
#[derive(Debug, Clone)]
pub struct Buffer<T> {
    storage: Vec<T>,
    len: usize,
}

impl<T> Default for Buffer<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T> From<Vec<T>> for Buffer<T> {
    fn from(storage: Vec<T>) -> Self {
        Self { len: storage.len(), storage }
    }
}

impl<T: Pod> Buffer<T> {
    /// Returns the first `len` elements of the storage, which may extend past the items.
    #[inline]
    pub fn storage_mut(&mut self, len: usize) -> Result<&mut [T]> {
        if self.storage.len() < len {
            self.initialize(len)?;
        }
        Ok(&mut self.storage[..len])
    }

    #[cold]
    fn initialize(&mut self, len: usize) -> Result<()> {
        // Initializing extra elements keeps small pushes out of this function.
        let old_len = self.storage.len();
        let additional = (len - old_len).max(old_len.clamp(256, 4096));
        reserve(&mut self.storage, additional)?;
        self.storage.resize(old_len + additional, T::zeroed());
        Ok(())
    }

    /// Reserves capacity for `additional` items without initializing it.
    pub fn reserve(&mut self, additional: usize) -> Result<()> {
        let additional = (self.len + additional).saturating_sub(self.storage.len());
        reserve(&mut self.storage, additional)
    }

    /// Returns the `additional` elements after the last item. [`Self::advance`] commits writes to
    /// them.
    #[inline]
    pub fn spare_mut(&mut self, additional: usize) -> Result<&mut [T]> {
        let len = self.len;
        Ok(&mut self.storage_mut(len.saturating_add(additional))?[len..])
    }

    /// Returns the items, followed by `padding` elements with arbitrary values.
    #[inline]
    pub fn padded_mut(&mut self, padding: usize) -> Result<&mut [T]> {
        self.storage_mut(self.len + padding)
    }

    /// Returns the items, followed by `padding` zeros.
    #[inline]
    pub fn zero_padded(&mut self, padding: usize) -> Result<&[T]> {
        self.spare_mut(padding)?.fill(T::zeroed());
        Ok(self.padded_mut(padding)?)
    }

    /// Appends `additional` items for the caller to overwrite.
    #[inline]
    pub fn grow(&mut self, additional: usize) -> Result<&mut [T]> {
        let start = self.len;
        self.spare_mut(additional)?;
        self.len += additional;
        Ok(&mut self.storage[start..start + additional])
    }

    #[inline]
    pub fn advance(&mut self, additional: usize) {
        self.len += additional;
    }

    #[inline]
    pub fn set_len(&mut self, len: usize) {
        self.len = len;
    }

    #[inline]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    #[inline]
    pub fn push(&mut self, item: T) -> Result<()> {
        self.grow(1)?[0] = item;
        Ok(())
    }

    #[inline]
    pub fn append(&mut self, items: &[T]) -> Result<()> {
        self.grow(items.len())?.copy_from_slice(items);
        Ok(())
    }

    #[inline]
    pub fn extend(&mut self, items: impl ExactSizeIterator<Item = T>) -> Result<()> {
        for (target, item) in self.grow(items.len())?.iter_mut().zip(items) {
            *target = item;
        }
        Ok(())
    }

    pub fn into_vec(mut self) -> Vec<T> {
        self.storage.truncate(self.len);
        self.storage
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.storage[..self.len]
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[..self.len]
    }
}
