//! Fallible allocation. Everything that grows with the corpus grows through [`reserve`] or starts
//! from [`zeroed`], so running out of memory is an error rather than an abort.

use bytemuck::Zeroable;

use crate::{Error, Result};

/// Reserves capacity for `additional` items.
#[inline]
pub fn reserve<T>(vec: &mut Vec<T>, additional: usize) -> Result<()> {
    vec.try_reserve(additional).map_err(|_| Error::OutOfMemory)
}

#[inline]
pub fn push<T>(vec: &mut Vec<T>, item: T) -> Result<()> {
    reserve(vec, 1)?;
    vec.push(item);
    Ok(())
}

#[inline]
pub fn extend<T>(vec: &mut Vec<T>, items: impl ExactSizeIterator<Item = T>) -> Result<()> {
    reserve(vec, items.len())?;
    vec.extend(items);
    Ok(())
}

pub fn collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut vec = Vec::new();
    extend(&mut vec, items)?;
    Ok(vec)
}

/// Allocates `len` zeros. New pages stay untouched, so the threads that fill them take the page
/// faults.
pub fn zeroed<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory)
}

/// Splits `slice` into consecutive partitions of the given `lengths`.
pub fn split<T>(
    mut slice: &mut [T],
    lengths: impl IntoIterator<Item = usize>,
) -> impl Iterator<Item = &mut [T]> {
    lengths.into_iter().map(move |len| {
        slice.split_off_mut(..len).expect("the lengths sum to at most the slice's length")
    })
}
