//! Reads Arrow string columns in place, through the PyCapsule interface.
//!
//! Producers do not guarantee valid UTF-8, so the strings are imported as binary arrays, and each
//! batch is validated before the core reads it.

use arrow_array::cast::AsArray;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::ffi_stream::ArrayStreamReader;
use arrow_array::{Array, ArrayRef, make_array};
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use quickbag_core::base::alloc;
use quickbag_core::base::text::Text;

use super::source::BatchReader;
use crate::errors::IntoPyResult;

#[pyclass(frozen, module = "quickbag._native")]
pub struct ArrowColumn {
    /// Binary arrays, or dictionaries of them.
    chunks: Vec<ArrayRef>,
}

#[pymethods]
impl ArrowColumn {
    #[staticmethod]
    fn from_object(column: &Bound<PyAny>) -> PyResult<Option<Self>> {
        // An import fails for a type that this Arrow library lacks, which is then not a string.
        let Ok(chunks) = import_chunks(column)? else { return Ok(None) };
        let chunks: Option<Vec<_>> = chunks.into_iter().map(view_as_binary).collect();
        let Some(chunks) = chunks else { return Ok(None) };
        let chunks = chunks.into_iter().map(|chunk| chunk.map(make_array));
        let chunks = chunks.collect::<Result<_, _>>().map_err(|error| {
            PyValueError::new_err(format!("The Arrow column is malformed: {error}"))
        })?;
        Ok(Some(Self { chunks }))
    }
}

fn import_chunks(column: &Bound<PyAny>) -> PyResult<Result<Vec<ArrayData>, ArrowError>> {
    if let Some(export_stream) = column.getattr_opt("__arrow_c_stream__")? {
        let capsule = export_stream.call0()?.cast_into::<PyCapsule>()?;
        let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: a capsule of this name holds a stream, and its consumer may take it.
        let reader = unsafe { ArrayStreamReader::from_raw(stream.as_ptr().cast()) };
        return Ok(reader.and_then(|chunks| chunks.map(|chunk| Ok(chunk?.to_data())).collect()));
    }
    let (schema, array): (Bound<PyCapsule>, Bound<PyCapsule>) =
        column.call_method0("__arrow_c_array__")?.extract()?;
    let schema = schema.pointer_checked(Some(c"arrow_schema"))?.cast::<FFI_ArrowSchema>();
    let array = array.pointer_checked(Some(c"arrow_array"))?.cast();
    // SAFETY: capsules of these names hold an array, which may be taken, and its schema.
    let data = unsafe { from_ffi(FFI_ArrowArray::from_raw(array.as_ptr()), schema.as_ref()) };
    Ok(data.map(|data| vec![data]))
}

/// Returns `None` unless `data` holds strings. Building validates the offsets, views and keys.
fn view_as_binary(data: ArrayData) -> Option<Result<ArrayData, ArrowError>> {
    let (data_type, children) = match data.data_type() {
        DataType::Utf8 => (DataType::Binary, vec![]),
        DataType::LargeUtf8 => (DataType::LargeBinary, vec![]),
        DataType::Utf8View => (DataType::BinaryView, vec![]),
        DataType::Dictionary(key_type, _) => {
            let values = match view_as_binary(data.child_data().first()?.clone())? {
                Ok(values) => values,
                error => return Some(error),
            };
            (
                DataType::Dictionary(key_type.clone(), values.data_type().clone().into()),
                vec![values],
            )
        }
        _ => return None,
    };
    Some(data.into_builder().data_type(data_type).child_data(children).build())
}

/// Returns the bytes of a row, or `None` for a null.
type StringAccessor<'a> = Box<dyn Fn(usize) -> Option<&'a [u8]> + 'a>;

fn make_accessor(array: &dyn Array) -> StringAccessor<'_> {
    if let Some(texts) = array.as_binary_opt::<i32>() {
        Box::new(|row| texts.is_valid(row).then(|| texts.value(row)))
    } else if let Some(texts) = array.as_binary_opt::<i64>() {
        Box::new(|row| texts.is_valid(row).then(|| texts.value(row)))
    } else if let Some(texts) = array.as_binary_view_opt() {
        Box::new(|row| texts.is_valid(row).then(|| texts.value(row)))
    } else {
        let dictionary = array.as_any_dictionary();
        let get_value = make_accessor(dictionary.values());
        let keys =
            if dictionary.values().is_empty() { vec![] } else { dictionary.normalized_keys() };
        Box::new(move |row| {
            keys.get(row).filter(|_| array.is_valid(row)).and_then(|&key| get_value(key))
        })
    }
}

impl ArrowColumn {
    /// A null is passed to the source's `convert`, and is read as empty unless that raises.
    pub fn read(&self, reader: &mut BatchReader) -> PyResult<()> {
        let mut texts = Vec::new();
        for chunk in self.chunks.iter().filter(|chunk| !chunk.is_empty()) {
            let get_text = make_accessor(chunk);
            for row in 0..chunk.len() {
                let text = match get_text(row) {
                    Some(text) => text,
                    None => reader.convert(reader.context.py.None()).map(|_| &[])?,
                };
                alloc::push(&mut texts, Text::Utf8(text)).into_py_result()?;
                if reader.push_and_check_full(text.len()) {
                    reader.validate_and_flush(&texts)?;
                    texts.clear();
                }
            }
        }
        reader.validate_and_flush(&texts)
    }
}
