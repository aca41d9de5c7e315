use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::slice;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

const FOREIGN_BYTE: u8 = 0xA5;

thread_local! {
    /// The number of remaps that succeed before one fails, and the `errno` of that failure.
    static FAILURE: Cell<Option<(usize, c_int)>> = const { Cell::new(None) };
    static FOREIGN_PAGES: RefCell<Vec<*mut u8>> = const { RefCell::new(Vec::new()) };
}

/// With `ENOMEM`, this simulates another thread that maps `target` after the kernel unmapped it.
pub(super) unsafe fn inject_remap_failure(target: *mut u8) -> Result<(), c_int> {
    let Some((success_count, errno)) = FAILURE.take() else { return Ok(()) };
    if success_count > 0 {
        FAILURE.set(Some((success_count - 1, errno)));
        return Ok(());
    }
    if errno == libc::ENOMEM {
        // SAFETY: the caller owns `target`.
        unsafe { target.write_bytes(FOREIGN_BYTE, PAGE_BYTES) };
        FOREIGN_PAGES.with_borrow_mut(|pages| pages.push(target));
    }
    Err(errno)
}

/// An allocation whose bytes are all initialized.
struct Block<A: GlobalAlloc> {
    allocator: A,
    start: *mut u8,
    layout: Layout,
}

impl<A: GlobalAlloc> Block<A> {
    fn new_zeroed(allocator: A, layout: Layout) -> Self {
        // SAFETY: no test uses the size zero.
        let start = unsafe { allocator.alloc_zeroed(layout) };
        assert!(!start.is_null());
        Self { allocator, start, layout }
    }

    fn as_bytes(&mut self) -> &mut [u8] {
        assert_eq!(self.start.addr() % self.layout.align(), 0);
        // SAFETY: the block owns this many initialized bytes.
        unsafe { slice::from_raw_parts_mut(self.start, self.layout.size()) }
    }

    /// Fills each 4 kB with a different value, so that reordered pages are detected.
    fn write_pattern(&mut self, seed: usize) {
        let chunks = self.as_bytes().chunks_mut(4096).zip(seed..);
        chunks.for_each(|(chunk, value)| chunk.fill((value % 251) as u8 + 1));
    }

    fn try_resize(&mut self, size: usize) -> bool {
        let old_size = self.layout.size();
        // SAFETY: the block has this layout. Added bytes are initialized.
        unsafe {
            let start = self.allocator.realloc(self.start, self.layout, size);
            if start.is_null() {
                return false;
            }
            start.add(old_size.min(size)).write_bytes(0, size.saturating_sub(old_size));
            self.start = start;
        }
        self.layout = Layout::from_size_align(size, self.layout.align()).unwrap();
        true
    }
}

impl<A: GlobalAlloc> Drop for Block<A> {
    fn drop(&mut self) {
        // SAFETY: the block has this layout.
        unsafe { self.allocator.dealloc(self.start, self.layout) };
    }
}

fn make_blocks(size: usize, align: usize) -> (Block<HugePageAllocator>, Block<System>) {
    let layout = Layout::from_size_align(size, align).unwrap();
    (Block::new_zeroed(HugePageAllocator, layout), Block::new_zeroed(System, layout))
}

fn assert_resizes_match_system(sizes: &[usize], align: usize) {
    let (mut actual, mut expected) = make_blocks(sizes[0], align);
    for (step, &size) in sizes.iter().enumerate() {
        assert!(actual.try_resize(size) && expected.try_resize(size));
        assert!(actual.as_bytes() == expected.as_bytes(), "step {step} of {sizes:?}");
        actual.write_pattern(step);
        expected.write_pattern(step);
    }
}

fn any_size() -> impl Strategy<Value = usize> {
    let boundaries = vec![2, MIN_LARGE_BYTES, PAGE_BYTES, 3 * PAGE_BYTES];
    let near_boundary = (prop::sample::select(boundaries), 0..3usize).prop_map(|(a, b)| a + b - 1);
    prop_oneof![near_boundary, 1..4 * PAGE_BYTES]
}

proptest! {
    #![proptest_config(Config {
        cases: 12,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn concurrent_blocks_match_system(
        sizes_by_thread in prop::array::uniform3(prop::collection::vec(any_size(), 1..6)),
        align in prop::sample::select(vec![1, 64, PAGE_BYTES, 2 * PAGE_BYTES]),
    ) {
        std::thread::scope(|scope| {
            for sizes in &sizes_by_thread {
                scope.spawn(move || assert_resizes_match_system(sizes, align));
            }
        });
    }
}

#[test]
fn failed_remap_keeps_block_and_foreign_mapping() {
    for success_count in 0..3 {
        let (mut actual, mut expected) = make_blocks(3 * PAGE_BYTES, 8);
        actual.write_pattern(1);
        expected.write_pattern(1);
        FAILURE.set(Some((success_count, libc::ENOMEM)));
        assert!(!actual.try_resize(5 * PAGE_BYTES));
        assert!(actual.as_bytes() == expected.as_bytes());
        let page = FOREIGN_PAGES.with_borrow_mut(Vec::pop).unwrap();
        // SAFETY: the allocator must have left this page to its simulated owner.
        unsafe {
            assert!(slice::from_raw_parts(page, PAGE_BYTES) == vec![FOREIGN_BYTE; PAGE_BYTES]);
            pages::unmap(page, PAGE_BYTES);
        }
    }
}

#[test]
fn unsupported_remap_falls_back_to_copy() {
    FAILURE.set(Some((1, libc::EINVAL)));
    assert_resizes_match_system(&[3 * PAGE_BYTES, 5 * PAGE_BYTES], 8);
    assert_eq!(FAILURE.get(), None);
}

#[test]
fn failed_mmap_returns_null_and_keeps_block() {
    let (mut actual, mut expected) = make_blocks(PAGE_BYTES, 8);
    actual.write_pattern(1);
    expected.write_pattern(1);
    assert!(!actual.try_resize(1 << 62));
    assert!(actual.as_bytes() == expected.as_bytes());
    let layout = Layout::from_size_align(1 << 62, 8).unwrap();
    // SAFETY: the size is not zero.
    assert!(unsafe { HugePageAllocator.alloc(layout) }.is_null());
}
