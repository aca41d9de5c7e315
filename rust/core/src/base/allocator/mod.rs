//! The system allocator, with large blocks on huge pages.
//!
//! The first touch of a small page, and TLB misses after it, cost more than most stages do. `malloc`
//! neither aligns large blocks to huge pages nor reliably grows them without a copy.

mod pages;
#[cfg(test)]
mod tests;

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;

pub use pages::release_cached_pages;
use pages::{Mapping, PAGE_BYTES};

/// From this size on, faulting in one huge page is cheaper than faulting in the small pages.
const MIN_LARGE_BYTES: usize = 256 << 10;

pub struct HugePageAllocator;

fn is_large(size: usize, align: usize) -> bool {
    size >= MIN_LARGE_BYTES && align <= PAGE_BYTES
}

fn round_to_pages(size: usize) -> usize {
    size.next_multiple_of(PAGE_BYTES)
}

/// Returns the bytes that a block of `size` bytes can keep resident.
pub fn get_resident_size(size: usize) -> usize {
    if is_large(size, 1) { round_to_pages(size) } else { size }
}

/// Returns a large block, or null.
fn allocate(size: usize, zeroed: bool) -> *mut u8 {
    let len = round_to_pages(size);
    let (block, dirty_len) = match (len == PAGE_BYTES).then(pages::take_cached_page).flatten() {
        // A page that is not moved costs no system call, and so no interrupt for the other threads.
        Some(page) => (page, PAGE_BYTES),
        None => {
            let Some(mut mapping) = Mapping::new(len) else { return null_mut() };
            if !mapping.push_cached_pages() {
                mapping.abandon();
                return null_mut();
            }
            (mapping.start, mapping.filled_len)
        }
    };
    // SAFETY: this function owns the block, which is at least `size` bytes long.
    unsafe { block.write_bytes(0, if zeroed { dirty_len.min(size) } else { 0 }) };
    block
}

/// Resizes a large block by moving its pages. On failure it returns null and keeps the block.
unsafe fn resize(block: *mut u8, old_len: usize, new_len: usize) -> *mut u8 {
    // SAFETY: the caller owns `old_len` bytes at `block`. They stay mapped until the move is
    // complete, and the new mapping is longer.
    unsafe {
        if new_len <= old_len {
            pages::free_pages(block.add(new_len), old_len - new_len);
            return block;
        }
        let Some(mut mapping) = Mapping::new(new_len) else { return null_mut() };
        let mut offsets = (0..old_len).step_by(PAGE_BYTES);
        if offsets.all(|offset| mapping.push_page(block.add(offset), false))
            && mapping.push_cached_pages()
        {
            pages::unmap(block, old_len);
            return mapping.start;
        }
        block.copy_from_nonoverlapping(mapping.start, mapping.filled_len.min(old_len));
        mapping.abandon();
        null_mut()
    }
}

// SAFETY: the layout alone determines whether a block is a separate mapping or a system allocation,
// so it is resized and freed by the code that allocated it. Mappings are aligned to a huge page and
// at least as large as requested.
unsafe impl GlobalAlloc for HugePageAllocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if is_large(layout.size(), layout.align()) {
            return allocate(layout.size(), false);
        }
        // SAFETY: the caller's contract is passed on.
        unsafe { System.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if is_large(layout.size(), layout.align()) {
            return allocate(layout.size(), true);
        }
        // SAFETY: the caller's contract is passed on.
        unsafe { System.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block came from this allocator with this layout.
        unsafe {
            if is_large(layout.size(), layout.align()) {
                pages::free_pages(block, round_to_pages(layout.size()));
            } else {
                System.dealloc(block, layout);
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let (old_size, align) = (layout.size(), layout.align());
        // SAFETY: the block came from this allocator with this layout, and `size` is valid for it.
        unsafe {
            match (is_large(old_size, align), is_large(size, align)) {
                (false, false) => System.realloc(block, layout, size),
                (true, true) => resize(block, round_to_pages(old_size), round_to_pages(size)),
                _ => {
                    let new_block = self.alloc(Layout::from_size_align_unchecked(size, align));
                    if !new_block.is_null() {
                        new_block.copy_from_nonoverlapping(block, old_size.min(size));
                        self.dealloc(block, layout);
                    }
                    new_block
                }
            }
        }
    }
}
