//! Random writes to a large array, buffered by region for cache locality.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::Result;
use crate::base::alloc;
use crate::base::prefetch::{CACHE_LINE_BYTES, PREFETCH_DISTANCE, prefetch};

/// The number of elements in a region, which fits in the cache.
const REGION_LEN: usize = 1 << 16;
/// The buffered writes per region, summed over all threads: a few per cache line.
const MAX_PENDING_WRITES: usize = REGION_LEN / 4;

#[derive(Default)]
pub struct BufferedScatter {
    /// For each region, the pending pairs of index and value.
    regions: Vec<Vec<[u32; 2]>>,
    max_pending_writes: usize,
}

impl BufferedScatter {
    /// Creates the buffers for one of `thread_count` threads that write to `len` elements.
    pub fn new(len: usize, thread_count: usize) -> Result<Self> {
        let regions = alloc::collect((0..len.div_ceil(REGION_LEN)).map(|_| Vec::new()))?;
        Ok(Self { regions, max_pending_writes: MAX_PENDING_WRITES.div_ceil(thread_count).min(len) })
    }

    #[inline]
    pub fn extend(
        &mut self,
        target: &[AtomicU32],
        writes: impl Iterator<Item = [u32; 2]>,
    ) -> Result<()> {
        let regions = &mut self.regions[..];
        for write in writes {
            let pending_writes = &mut regions[write[0] as usize / REGION_LEN];
            if pending_writes.len() == pending_writes.capacity() {
                flush_writes(pending_writes, target);
                pending_writes.clear();
                alloc::reserve(pending_writes, self.max_pending_writes)?;
            }
            prefetch(
                pending_writes,
                pending_writes.len() + 2 * CACHE_LINE_BYTES / size_of_val(&write),
            );
            pending_writes.push(write);
        }
        Ok(())
    }

    pub fn finish(self, target: &[AtomicU32]) {
        self.regions.iter().for_each(|pending_writes| flush_writes(pending_writes, target));
    }
}

#[inline(never)]
fn flush_writes(writes: &[[u32; 2]], target: &[AtomicU32]) {
    writes.iter().take(PREFETCH_DISTANCE).for_each(|&[index, _]| prefetch(target, index as usize));
    for (i, &[index, value]) in writes.iter().enumerate() {
        prefetch(
            target,
            writes.get(i + PREFETCH_DISTANCE).map_or(0, |upcoming| upcoming[0] as usize),
        );
        target[index as usize].store(value, Relaxed);
    }
}
