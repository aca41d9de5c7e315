//! Huge pages from the kernel, with a cache of freed ones.
//!
//! A virtual machine may return free pages to its host. Touching one again then takes a hundred
//! times as long, which is longer than filling it with a matrix does.

use std::ffi::c_int;
use std::ptr::{null_mut, with_exposed_provenance_mut};
use std::sync::Mutex;

pub const PAGE_BYTES: usize = 2 << 20;
const MAX_CACHED_PAGES: usize = 128;
/// The most recently cached pages get no `MADV_FREE`, which interrupts every other thread.
const RESIDENT_PAGE_COUNT: usize = 16;

/// A stack of the addresses of pages that no block owns.
struct PageCache {
    addresses: [usize; MAX_CACHED_PAGES],
    len: usize,
    /// The kernel may reclaim the first `madvised_count` pages at any time.
    madvised_count: usize,
}

/// Only `try_lock` is used, so this lock cannot deadlock a forked child.
static CACHE: Mutex<PageCache> =
    Mutex::new(PageCache { addresses: [0; MAX_CACHED_PAGES], len: 0, madvised_count: 0 });

/// Returns a page with arbitrary contents, which the caller then owns.
pub fn take_cached_page() -> Option<*mut u8> {
    let mut cache = CACHE.try_lock().ok()?;
    cache.len = cache.len.checked_sub(1)?;
    cache.madvised_count = cache.madvised_count.min(cache.len);
    Some(with_exposed_provenance_mut(cache.addresses[cache.len]))
}

/// Returns the cached pages to the system.
pub fn release_cached_pages() {
    while let Some(page) = take_cached_page() {
        // SAFETY: `take_cached_page` passed the ownership of the page to this function.
        unsafe { unmap(page, PAGE_BYTES) };
    }
}

/// # Safety
///
/// The caller owns `len` bytes at `start`, and does not use them again.
pub unsafe fn unmap(start: *mut u8, len: usize) {
    if len > 0 {
        // SAFETY: the caller's contract. A failure only leaks the range.
        unsafe { libc::munmap(start.cast(), len) };
    }
}

/// A new mapping, aligned to [`PAGE_BYTES`], that is filled from its start with existing pages.
pub struct Mapping {
    pub start: *mut u8,
    len: usize,
    /// The bytes at `start` that existing pages have replaced. The rest are untouched zeros.
    pub filled_len: usize,
}

impl Mapping {
    /// Maps `len` bytes, a multiple of [`PAGE_BYTES`].
    pub fn new(len: usize) -> Option<Self> {
        let protection = libc::PROT_READ | libc::PROT_WRITE;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        let padded_len = len.checked_add(PAGE_BYTES)?;
        // SAFETY: the mapping is new, and the other calls stay within it.
        unsafe {
            let padded = libc::mmap(null_mut(), padded_len, protection, flags, -1, 0);
            if padded == libc::MAP_FAILED {
                return None;
            }
            let padding = padded.addr().next_multiple_of(PAGE_BYTES) - padded.addr();
            let start = padded.cast::<u8>().add(padding);
            unmap(padded.cast(), padding);
            unmap(start.add(len), PAGE_BYTES - padding);
            libc::madvise(start.cast(), len, libc::MADV_HUGEPAGE);
            Some(Self { start, len, filled_len: 0 })
        }
    }

    /// Moves the contents of `page` to the first unfilled page. `page` stays mapped, so no other
    /// thread can take its address, unless the move succeeds and `unmaps_source` is set.
    ///
    /// After `false`, the only valid use of `self` is to read the filled bytes and [`Self::abandon`].
    ///
    /// # Safety
    ///
    /// The caller owns `page`, and `self` has an unfilled page.
    pub unsafe fn push_page(&mut self, page: *mut u8, unmaps_source: bool) -> bool {
        let flags = if unmaps_source { 0 } else { libc::MREMAP_DONTUNMAP };
        // SAFETY: the caller owns both pages. The listed errors mean that the kernel or a sandbox
        // lacks the call or a flag, and so has left the target mapped.
        unsafe {
            let target = self.start.add(self.filled_len);
            match remap_page(page, target, flags) {
                Ok(()) => {}
                Err(libc::EINVAL | libc::ENOSYS | libc::EPERM) => {
                    target.copy_from_nonoverlapping(page, PAGE_BYTES);
                    unmap(page, if unmaps_source { PAGE_BYTES } else { 0 });
                }
                Err(_) => return false,
            }
        }
        self.filled_len += PAGE_BYTES;
        true
    }

    /// Fills the rest from the cache, as far as that has pages. `false` is as in [`Self::push_page`].
    pub fn push_cached_pages(&mut self) -> bool {
        while let Some(page) = (self.filled_len < self.len).then(take_cached_page).flatten() {
            // SAFETY: this function owns the page, and a failed move leaves it mapped.
            unsafe {
                if !self.push_page(page, true) {
                    unmap(page, PAGE_BYTES);
                    return false;
                }
            }
        }
        true
    }

    /// Unmaps all but the target of a failed move. The kernel may have unmapped that page, and
    /// another thread may have mapped its address since, so it is neither used nor unmapped.
    pub fn abandon(self) {
        let rest_offset = (self.filled_len + PAGE_BYTES).min(self.len);
        // SAFETY: `self` owns both ranges.
        unsafe {
            unmap(self.start, self.filled_len);
            unmap(self.start.add(rest_offset), self.len - rest_offset);
        }
    }
}

/// `mremap` of one page to `target`. The error is `errno`.
unsafe fn remap_page(page: *mut u8, target: *mut u8, flags: c_int) -> Result<(), c_int> {
    #[cfg(test)]
    // SAFETY: the caller owns `target`.
    unsafe { super::tests::inject_remap_failure(target) }?;
    let flags = flags | libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
    // SAFETY: the caller owns both pages.
    match unsafe { libc::mremap(page.cast(), PAGE_BYTES, PAGE_BYTES, flags, target) } {
        libc::MAP_FAILED => Err(std::io::Error::last_os_error().raw_os_error().unwrap_or(0)),
        _ => Ok(()),
    }
}

/// Caches or unmaps whole pages.
///
/// # Safety
///
/// As for [`unmap`]. `start` and `len` are multiples of [`PAGE_BYTES`].
pub unsafe fn free_pages(start: *mut u8, len: usize) {
    let mut cached_len = 0;
    // SAFETY: every address is in the caller's pages or in cached ones. `mincore` writes one byte.
    unsafe {
        if let Ok(mut cache) = CACHE.try_lock() {
            let PageCache { addresses, len: count, madvised_count } = &mut *cache;
            let is_resident = |offset| {
                let mut flags = 0;
                libc::mincore(start.add(offset).cast(), 1, &mut flags) == 0 && flags & 1 == 1
            };
            while cached_len < len && *count < MAX_CACHED_PAGES && is_resident(cached_len) {
                addresses[*count] = start.add(cached_len).expose_provenance();
                (*count, cached_len) = (*count + 1, cached_len + PAGE_BYTES);
            }
            let cold_end = count.saturating_sub(RESIDENT_PAGE_COUNT).max(*madvised_count);
            for run in addresses[*madvised_count..cold_end].chunk_by(|&a, &b| a + PAGE_BYTES == b) {
                let run_start = with_exposed_provenance_mut(run[0]);
                libc::madvise(run_start, run.len() * PAGE_BYTES, libc::MADV_FREE);
            }
            *madvised_count = cold_end;
        }
        unmap(start.add(cached_len), len - cached_len);
    }
}
