//! Lists of strings, read through borrowed pointers. While one thread holds the GIL and runs no
//! Python code, no object changes, so other threads may read them too.

use pyo3::ffi;
use pyo3::prelude::*;
use quickbag_core::Result;
use quickbag_core::analyze::tokenize::pretokenized;
use quickbag_core::analyze::tokenize::pretokenized::TokenSuffix;
use quickbag_core::base::buffer::Buffer;
use quickbag_core::base::prefetch::{CACHE_LINE_BYTES, prefetch_address};
use quickbag_core::base::text::Text;

/// Prefetch distance in tokens.
const TOKEN_PREFETCH_DISTANCE: usize = 16;
/// Prefetch distances in rows: for the list object, its array of items, and its first tokens.
const LIST_PREFETCH_DISTANCE: usize = 16;
const ARRAY_PREFETCH_DISTANCE: usize = 8;
const ROW_PREFETCH_DISTANCE: usize = 2;

/// An object that is not modified for `'a`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct BorrowedObject<'a>(*mut ffi::PyObject, std::marker::PhantomData<&'a ()>);

// SAFETY: the object is only read, and its reference count is not modified.
unsafe impl Sync for BorrowedObject<'_> {}

impl<'a> BorrowedObject<'a> {
    /// Returns `None` in a Python that has no GIL.
    ///
    /// # Safety
    ///
    /// Until the last use of the result, this thread must keep the GIL and run no Python code. That
    /// excludes creating and dropping Python objects.
    pub unsafe fn new(object: &'a Bound<PyAny>) -> Option<Self> {
        (!cfg!(Py_GIL_DISABLED)).then(|| Self(object.as_ptr(), std::marker::PhantomData))
    }

    /// # Safety
    ///
    /// Another `BorrowedObject<'a>` must own a reference to `object`.
    #[inline(always)]
    pub unsafe fn from_ptr(object: *mut ffi::PyObject) -> Self {
        Self(object, std::marker::PhantomData)
    }

    #[inline(always)]
    pub fn as_ptr(self) -> *mut ffi::PyObject {
        self.0
    }

    /// The items, if this is exactly a `list` or a `tuple`.
    #[inline(always)]
    pub fn items(self) -> Option<&'a [Self]> {
        // SAFETY: either owns as many objects as its size says, and `Self` is such a pointer.
        unsafe {
            let items: *const Self = if ffi::PyList_CheckExact(self.0) != 0 {
                (*self.0.cast::<ffi::PyListObject>()).ob_item.cast()
            } else if ffi::PyTuple_CheckExact(self.0) != 0 {
                (&raw const (*self.0.cast::<ffi::PyTupleObject>()).ob_item).cast()
            } else {
                return None;
            };
            let len = ffi::Py_SIZE(self.0) as usize;
            Some(if len == 0 { &[] } else { std::slice::from_raw_parts(items, len) })
        }
    }

    #[inline(always)]
    pub fn prefetch(self) {
        prefetch_address(self.0);
        prefetch_address(self.0.wrapping_byte_add(CACHE_LINE_BYTES));
    }

    /// The text, if this is exactly a `str` whose text follows its header in one block.
    #[inline(always)]
    pub fn text(self) -> Option<(Text<'a>, &'a TokenSuffix)> {
        use std::slice::from_raw_parts;
        // SAFETY: a string has `len` units of its kind. With a header of that size before them, the
        // ending is within the object.
        unsafe {
            if ffi::PyUnicode_CheckExact(self.0) == 0 {
                return None;
            }
            let (header, kind) = read_compact_layout(self.0)?;
            let units = self.0.byte_add(header);
            let len = (*self.0.cast::<ffi::PyASCIIObject>()).length as usize;
            let text = match kind {
                ffi::PyUnicode_1BYTE_KIND => Text::Latin1(from_raw_parts(units.cast(), len)),
                ffi::PyUnicode_2BYTE_KIND => Text::Ucs2(from_raw_parts(units.cast(), len)),
                _ => Text::Ucs4(from_raw_parts(units.cast(), len)),
            };
            let end = self.0.byte_add(header + len * kind as usize);
            Some((text, &*end.cast::<TokenSuffix>().sub(1)))
        }
    }

    /// [`pretokenized::try_append_tokens`], if this is a plain list or tuple of strings.
    #[inline]
    pub fn write_tokens(self, max_bytes: usize, output: &mut Buffer<u8>) -> Result<bool> {
        let Some(tokens) = self.items() else { return Ok(false) };
        pretokenized::try_append_tokens(
            output,
            tokens.len(),
            max_bytes,
            #[inline(always)]
            |index| {
                tokens.get(index + TOKEN_PREFETCH_DISTANCE).inspect(|object| object.prefetch());
                tokens[index].text()
            },
        )
    }

    /// Prefetches what [`Self::write_tokens`] reads first, in the rows after `rows[0]`.
    #[inline(always)]
    pub fn prefetch_rows(rows: &[Self]) {
        let get_items =
            |index: usize| rows.get(index).and_then(|row| row.items()).unwrap_or_default();
        rows.get(LIST_PREFETCH_DISTANCE).inspect(|object| object.prefetch());
        prefetch_address(get_items(ARRAY_PREFETCH_DISTANCE).as_ptr());
        rows.get(ROW_PREFETCH_DISTANCE).inspect(|row| row.prefetch_first_tokens());
    }

    /// Prefetches the tokens that come before the prefetch distance of [`Self::write_tokens`].
    #[inline(always)]
    pub fn prefetch_first_tokens(self) {
        self.items()
            .unwrap_or_default()
            .iter()
            .take(TOKEN_PREFETCH_DISTANCE)
            .for_each(|token| token.prefetch());
    }
}

/// Returns the header size and the kind of a string whose text follows its header in one block.
///
/// PyO3 calls into CPython twice for these, which takes as long as the rest of reading a token. In
/// 3.14 this reads the bit field, as the inline functions of `cpython/unicodeobject.h` do.
///
/// # Safety
///
/// `string` must be a `str`.
#[inline(always)]
unsafe fn read_compact_layout(string: *mut ffi::PyObject) -> Option<(usize, u32)> {
    const ASCII_HEADER: usize = size_of::<ffi::PyASCIIObject>();
    const COMPACT_HEADER: usize = size_of::<ffi::PyCompactUnicodeObject>();
    const _: () = assert!(ASCII_HEADER >= size_of::<TokenSuffix>() || usize::BITS < 64);
    // SAFETY: every string starts with this header.
    unsafe {
        if cfg!(all(
            not(any(Py_3_15, Py_GIL_DISABLED)),
            target_endian = "little",
            target_pointer_width = "64"
        )) {
            let state = (*string.cast::<ffi::PyASCIIObject>()).state;
            let (kind, is_compact, is_ascii) = (state >> 2 & 7, state & 32 != 0, state & 64 != 0);
            return is_compact
                .then_some((if is_ascii { ASCII_HEADER } else { COMPACT_HEADER }, kind));
        }
        // A string whose text is in a separate block has a longer header.
        let header = ffi::PyUnicode_DATA(string).addr().wrapping_sub(string.addr());
        (size_of::<TokenSuffix>()..=COMPACT_HEADER)
            .contains(&header)
            .then(|| (header, ffi::PyUnicode_KIND(string)))
    }
}
