//! Reads plain rows on any thread, through borrowed pointers. A plain row is a `dict`, `Counter` or
//! `defaultdict` from `str` to a number, a `str`, or a list or tuple of `str`.

use std::ptr::null_mut;

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString, PyType};
use quickbag_core::Result;
use quickbag_core::base::prefetch::{CACHE_LINE_BYTES, prefetch_address};
use quickbag_core::base::{alloc, ragged};
use quickbag_core::jobs::mappings::{FeatureChunk, NamePart};

use super::numbers::NumberReader;
use crate::input::borrowed::BorrowedObject;
use crate::input::strings::borrow_text;

/// Prefetch distances in rows: for the dict object, and for its table.
const DICT_PREFETCH_DISTANCE: usize = 12;
const TABLE_PREFETCH_DISTANCE: usize = 4;
/// The most cache lines of a table that are prefetched.
const MAX_TABLE_LINES: usize = 32;
/// Prefetch distances in items: for the key and value, and for what a list value points to.
const ITEM_PREFETCH_DISTANCE: usize = 16;
const ARRAY_PREFETCH_DISTANCE: usize = 8;
const LIST_PREFETCH_DISTANCE: usize = 4;

type Item<'a> = (BorrowedObject<'a>, BorrowedObject<'a>);

pub struct PlainRowReader<'a> {
    /// The addresses of the types whose `items` is that of `dict`.
    dict_types: [usize; 3],
    pub numbers: NumberReader,
    pub separator: NamePart<'a>,
}

impl<'a> PlainRowReader<'a> {
    pub fn new(separator: &'a Bound<PyString>) -> PyResult<Self> {
        static COUNTER: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        static DEFAULT_DICT: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        let py = separator.py();
        let dict_types = [
            &py.get_type::<PyDict>(),
            COUNTER.import(py, "collections", "Counter")?,
            DEFAULT_DICT.import(py, "collections", "defaultdict")?,
        ];
        Ok(Self {
            dict_types: dict_types.map(|kind| kind.as_ptr().addr()),
            numbers: NumberReader::new(py),
            separator: NamePart::new(borrow_text(separator)?),
        })
    }

    /// Appends `rows` to `chunk`, up to the first that is not plain.
    ///
    /// The items of all rows are listed first, so that prefetches can cross the end of a row.
    pub fn read_rows(&self, rows: &[BorrowedObject], chunk: &mut FeatureChunk) -> Result<()> {
        let (mut items, mut row_ends) = (Vec::new(), Vec::new());
        alloc::reserve(&mut row_ends, rows.len())?;
        for (index, &row) in rows.iter().enumerate() {
            let Some(dict) = self.cast_dict(row) else { break };
            rows.get(index + DICT_PREFETCH_DISTANCE).inspect(|row| row.prefetch());
            rows.get(index + TABLE_PREFETCH_DISTANCE).inspect(|&&row| self.prefetch_table(row));
            // SAFETY: `cast_dict` checked the type.
            unsafe {
                alloc::reserve(&mut items, (*dict).ma_used as usize)?;
                items.extend(iter_items(row));
            }
            row_ends.push(items.len());
        }
        let mut has_lists = false;
        for row in ragged::ranges(&row_ends) {
            let first_feature = chunk.feature_count();
            for index in row {
                prefetch_items(&items[index..], has_lists);
                if !self.write_item(items[index], chunk, &mut has_lists)? {
                    chunk.truncate_row(first_feature);
                    return Ok(());
                }
            }
            chunk.end_row()?;
        }
        Ok(())
    }

    /// Appends `row` to `chunk` if it is plain, and returns whether it is.
    pub fn read_row(&self, row: BorrowedObject, chunk: &mut FeatureChunk) -> Result<bool> {
        if self.cast_dict(row).is_none() {
            return Ok(false);
        }
        let first_feature = chunk.feature_count();
        // SAFETY: `cast_dict` checked the type.
        for item in unsafe { iter_items(row) } {
            if !self.write_item(item, chunk, &mut false)? {
                chunk.truncate_row(first_feature);
                return Ok(false);
            }
        }
        chunk.end_row().map(|()| true)
    }

    #[inline(always)]
    fn cast_dict(&self, row: BorrowedObject) -> Option<*mut ffi::PyDictObject> {
        // SAFETY: the object is alive.
        let kind = unsafe { ffi::Py_TYPE(row.as_ptr()) };
        self.dict_types.contains(&kind.addr()).then(|| row.as_ptr().cast())
    }

    #[inline(always)]
    fn prefetch_table(&self, row: BorrowedObject) {
        let Some(dict) = self.cast_dict(row) else { return };
        // SAFETY: the object is a dict.
        let (table, len) = unsafe { ((*dict).ma_keys, (*dict).ma_used as usize) };
        for line in 0..(2 + len / 3).min(MAX_TABLE_LINES) {
            prefetch_address(table.wrapping_byte_add(line * CACHE_LINE_BYTES));
        }
    }

    /// Returns false if the item is not plain, in which case some of a list may have been written.
    /// Sets `has_lists` if the value is a list.
    #[inline(always)]
    fn write_item(
        &self,
        (key, value): Item,
        chunk: &mut FeatureChunk,
        has_lists: &mut bool,
    ) -> Result<bool> {
        let Some(key) = key.text() else { return Ok(false) };
        let key = NamePart::from_suffix(key);
        if let Some(category) = value.text() {
            let parts = [key, self.separator, NamePart::from_suffix(category)];
            return chunk.push_feature(parts, 1.0).map(|()| true);
        }
        // SAFETY: the object is alive.
        if let Some(number) = unsafe { self.numbers.read(value.as_ptr()) } {
            return chunk.push_feature([key], number).map(|()| true);
        }
        *has_lists = true;
        self.write_categories(key, value, chunk)
    }

    /// Returns false unless `list` is a plain list or tuple of strings.
    #[inline(never)]
    pub fn write_categories(
        &self,
        key: NamePart,
        list: BorrowedObject,
        chunk: &mut FeatureChunk,
    ) -> Result<bool> {
        let Some(categories) = list.items() else { return Ok(false) };
        for (index, category) in categories.iter().enumerate() {
            categories.get(index + ITEM_PREFETCH_DISTANCE).inspect(|object| object.prefetch());
            let Some(category) = category.text() else { return Ok(false) };
            chunk.push_feature([key, self.separator, NamePart::from_suffix(category)], 1.0)?;
        }
        Ok(true)
    }
}

/// # Safety
///
/// `dict` must be a dict.
#[inline(always)]
unsafe fn iter_items(dict: BorrowedObject<'_>) -> impl Iterator<Item = Item<'_>> {
    let (mut position, mut key, mut value) = (0, null_mut(), null_mut());
    // SAFETY: the dict is not modified and owns its items. `PyDict_Next` only reads it.
    std::iter::from_fn(move || unsafe {
        let has_item = ffi::PyDict_Next(dict.as_ptr(), &mut position, &mut key, &mut value) != 0;
        has_item.then(|| (BorrowedObject::from_ptr(key), BorrowedObject::from_ptr(value)))
    })
}

/// Prefetches what the items after `items[0]` point to.
#[inline(always)]
fn prefetch_items(items: &[Item], has_lists: bool) {
    if let Some((key, value)) = items.get(ITEM_PREFETCH_DISTANCE) {
        key.prefetch();
        value.prefetch();
    }
    if has_lists {
        let array = items.get(ARRAY_PREFETCH_DISTANCE).and_then(|item| item.1.items());
        array.inspect(|array| prefetch_address(array.as_ptr()));
        items.get(LIST_PREFETCH_DISTANCE).inspect(|item| item.1.prefetch_first_tokens());
    }
}
