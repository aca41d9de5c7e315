//! Vector loads of fixed-width code units.

use fearless_simd::{
    Simd, SimdBase, SimdCombine, SimdNarrow, SimdWiden, u8x32, u16x16, u32x8, u32x16,
};

use super::encode::widen_units;

/// A code unit that is a whole code point: Latin-1, UCS-2 or UCS-4.
pub trait CodeUnit: bytemuck::Pod + Into<u32> {
    fn load_code_points<S: Simd>(simd: S, units: &[Self; 16]) -> u32x16<S>;

    /// Saturates each unit to a byte, which is ASCII only if the unit is.
    fn load_bytes<S: Simd>(simd: S, units: &[Self; 32]) -> u8x32<S>;
}

impl CodeUnit for u8 {
    #[inline(always)]
    fn load_code_points<S: Simd>(simd: S, units: &[u8; 16]) -> u32x16<S> {
        u16::load_code_points(simd, &widen_units(simd, units))
    }

    #[inline(always)]
    fn load_bytes<S: Simd>(simd: S, units: &[u8; 32]) -> u8x32<S> {
        u8x32::load_array_ref(simd, units)
    }
}

impl CodeUnit for u16 {
    #[inline(always)]
    fn load_code_points<S: Simd>(simd: S, units: &[u16; 16]) -> u32x16<S> {
        let (low, high) = u16x16::load_array_ref(simd, units).widen();
        low.combine(high)
    }

    #[inline(always)]
    fn load_bytes<S: Simd>(simd: S, units: &[u16; 32]) -> u8x32<S> {
        let (low, high) = units.split_at(16);
        u16x16::from_slice(simd, low).saturating_narrow(u16x16::from_slice(simd, high))
    }
}

impl CodeUnit for u32 {
    #[inline(always)]
    fn load_code_points<S: Simd>(simd: S, units: &[u32; 16]) -> u32x16<S> {
        u32x16::load_array_ref(simd, units)
    }

    #[inline(always)]
    fn load_bytes<S: Simd>(simd: S, units: &[u32; 32]) -> u8x32<S> {
        let (chunks, _) = units.as_chunks();
        let low = u32x8::load_array(simd, chunks[0])
            .saturating_narrow(u32x8::load_array(simd, chunks[1]));
        let high = u32x8::load_array(simd, chunks[2])
            .saturating_narrow(u32x8::load_array(simd, chunks[3]));
        low.saturating_narrow(high)
    }
}
