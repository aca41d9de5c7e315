//! A compressed sparse row (CSR) matrix, and the types of its values and indices.

use bytemuck::Pod;

use crate::{Error, Result};

pub enum Values {
    F32(Vec<f32>),
    F64(Vec<f64>),
    I64(Vec<i64>),
}

pub struct CsrMatrix {
    pub values: Values,
    pub indices: Vec<i32>,
    pub indptr: Vec<i64>,
}

/// The type of a matrix's values.
pub trait Value: Pod + Send + Sync {
    fn from_count(count: i32) -> Self;
    fn from_f64(value: f64) -> Self;
    fn to_f64(self) -> f64;
}

macro_rules! impl_value {
    ($($number:ty),*) => {$(
        impl Value for $number {
            #[inline(always)]
            fn from_count(count: i32) -> Self { count as Self }
            #[inline(always)]
            fn from_f64(value: f64) -> Self { value as Self }
            #[inline(always)]
            fn to_f64(self) -> f64 { self as f64 }
        }
    )*};
}
impl_value!(f32, f64, i64);

/// The type of a sparse matrix's indices.
pub trait SparseIndex: Pod + Send + Sync + TryInto<usize> + Into<i64> {
    /// Negative indices become too large for any array.
    #[inline(always)]
    fn to_usize(self) -> usize {
        self.try_into().unwrap_or(usize::MAX)
    }
}
impl SparseIndex for u32 {}
impl SparseIndex for i32 {}
impl SparseIndex for i64 {}

/// Checks that `indptr` ascends from zero to at most `entry_count`, and returns its last offset.
pub(crate) fn validate_indptr(indptr: &[impl SparseIndex], entry_count: usize) -> Result<usize> {
    let (&first, &last) = indptr.first().zip(indptr.last()).ok_or(Error::EmptyIndptr)?;
    if first.into() != 0 {
        return Err(Error::UnsortedIndptr { index: 0, value: first.into() });
    }
    if let Some(pair_index) = indptr.array_windows().position(|&[a, b]| a.into() > b.into()) {
        let index = pair_index + 1;
        return Err(Error::UnsortedIndptr { index, value: indptr[index].into() });
    }
    if last.to_usize() > entry_count {
        return Err(Error::IndptrOutOfRange { value: last.into(), entry_count });
    }
    Ok(last.to_usize())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn validate_indptr_names_the_invalid_offset() {
        let validate = |indptr: &[i32]| validate_indptr(indptr, 4);
        assert!(matches!(validate(&[0]), Ok(0)));
        assert!(matches!(validate(&[0, 2, 2, 4]), Ok(4)));
        assert!(matches!(validate(&[]), Err(Error::EmptyIndptr)));
        assert!(matches!(validate(&[1, 2]), Err(Error::UnsortedIndptr { index: 0, value: 1 })));
        assert!(matches!(validate(&[0, 3, 2]), Err(Error::UnsortedIndptr { index: 2, value: 2 })));
        assert!(matches!(validate(&[0, -1]), Err(Error::UnsortedIndptr { index: 1, value: -1 })));
        assert!(matches!(
            validate(&[0, 5]),
            Err(Error::IndptrOutOfRange { value: 5, entry_count: 4 })
        ));
    }
}
