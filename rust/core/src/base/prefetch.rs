//! Software prefetching, which lets cache misses overlap.

/// How many iterations of a tight loop to [`prefetch`] ahead in a large table. It must cover the
/// memory latency: at 32 iterations, random reads were three times slower.
pub const PREFETCH_DISTANCE: usize = 256;
/// The prefetch distance for a loop with expensive iterations.
pub const SHORT_PREFETCH_DISTANCE: usize = 48;
/// The size of a cache line.
pub const CACHE_LINE_BYTES: usize = 64;
/// The prefetch distance for sequential reads. The hardware prefetcher lags when each item takes
/// only a few cycles.
const SEQUENTIAL_PREFETCH_BYTES: usize = 64 * CACHE_LINE_BYTES;
/// The items between two sequential prefetches: one cache line of 32-bit values.
const ITEMS_PER_PREFETCH: usize = CACHE_LINE_BYTES / 4;

/// Prefetches the cache line of `items[index]`. `index` may be out of bounds.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    prefetch_address(items.as_ptr().wrapping_add(index));
}

#[inline(always)]
pub fn prefetch_address<T>(_address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and every x86-64 CPU has this one.
    unsafe {
        std::arch::x86_64::_mm_prefetch(_address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) _address, options(nostack, readonly));
    }
}

/// Prefetches the memory `SEQUENTIAL_PREFETCH_BYTES` ahead of `items`, a subslice of a slice that
/// is read sequentially.
#[inline(always)]
pub fn prefetch_sequential<T>(items: &[T]) {
    for offset in (0..size_of_val(items)).step_by(CACHE_LINE_BYTES) {
        prefetch_address(items.as_ptr().wrapping_byte_add(SEQUENTIAL_PREFETCH_BYTES + offset));
    }
}

/// Calls `visit` with each item of a long slice, until it returns `None`.
#[inline(always)]
pub fn try_for_each_prefetched<T: Copy>(
    items: &[T],
    mut visit: impl FnMut(T) -> Option<()>,
) -> Option<()> {
    let (lines, rest) = items.as_chunks::<ITEMS_PER_PREFETCH>();
    for line in lines {
        prefetch_sequential(line);
        line.iter().try_for_each(|&item| visit(item))?;
    }
    rest.iter().try_for_each(|&item| visit(item))
}

/// Sets `out[i] = table[indices[i]]`. `indices` is prefetched, because it may not be cached.
#[inline(never)]
pub fn gather_by_index(table: &[u32], indices: &[u32], out: &mut [u32]) {
    let (lines, rest) = indices.as_chunks::<ITEMS_PER_PREFETCH>();
    let (out_lines, out_rest) = out[..indices.len()].as_chunks_mut::<ITEMS_PER_PREFETCH>();
    for (line, out) in lines.iter().zip(out_lines) {
        prefetch_sequential(line);
        out.iter_mut().zip(line).for_each(|(out, &index)| *out = table[index as usize]);
    }
    out_rest.iter_mut().zip(rest).for_each(|(out, &index)| *out = table[index as usize]);
}
