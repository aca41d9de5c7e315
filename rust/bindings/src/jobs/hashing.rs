//! Feature hashing of terms, and of named values.

use std::num::{NonZeroU32, NonZeroUsize};

use numpy::PyArray1;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString, PyTuple};
use quickbag_core::Result;
use quickbag_core::base::alloc;
use quickbag_core::base::ragged::Strings;
use quickbag_core::columns::FeatureHasher;
use quickbag_core::tables::TermLookup;

use crate::errors::IntoPyResult;
use crate::gil::CallContext;
use crate::input::strings::{for_each_item, write_term};
use crate::output::array::into_array;
use crate::output::matrix::CsrArrays;
use crate::vocabulary::TermList;

/// No hash has a greater absolute value.
const MAX_HASH_COLUMNS: NonZeroU32 = NonZeroU32::new(1 << 31).unwrap();
/// The feature names that are hashed at once.
const NAMES_PER_BATCH: usize = 1 << 12;

#[pyclass(frozen, get_all, module = "quickbag._native")]
pub struct FeatureHashing {
    pub column_count: NonZeroUsize,
    alternate_sign: bool,
}

#[pyclass(frozen, get_all, module = "quickbag._native")]
pub struct HashedFeatures {
    columns: Py<PyArray1<i32>>,
    signs: Py<PyArray1<i32>>,
}

impl FeatureHashing {
    pub fn make_hasher(&self, text_only: bool) -> FeatureHasher {
        let column_count = self.column_count.try_into().unwrap_or(MAX_HASH_COLUMNS);
        FeatureHasher {
            column_count: column_count.min(MAX_HASH_COLUMNS),
            alternate_sign: self.alternate_sign,
            text_only,
        }
    }
}

fn decode_columns(keys: &[u32]) -> Result<Vec<i32>> {
    alloc::collect(keys.iter().map(|key| (key >> 1) as i32))
}

fn decode_sign(key: &u32) -> i32 {
    1 - 2 * (key & 1) as i32
}

#[pymethods]
impl FeatureHashing {
    #[new]
    fn new(column_count: NonZeroUsize, alternate_sign: bool) -> Self {
        Self { column_count, alternate_sign }
    }

    fn hash_terms(&self, py: Python, terms: &TermList) -> PyResult<HashedFeatures> {
        let terms = &terms.index.terms;
        let (columns, signs) = CallContext::new(py, None).run(terms.len(), |_| {
            let keys = self.make_hasher(true).lookup_all(&mut terms.select(0..terms.len())?)?;
            Ok((decode_columns(&keys)?, alloc::collect(keys.iter().map(decode_sign))?))
        })?;
        Ok(HashedFeatures {
            columns: into_array(py, columns)?.into(),
            signs: into_array(py, signs)?.into(),
        })
    }

    fn hash_pairs(&self, rows: &Bound<PyAny>) -> PyResult<CsrArrays> {
        let (py, mut hasher) = (rows.py(), self.make_hasher(false));
        let (mut names, mut keys) = (Strings::default(), Vec::new());
        let (mut values, mut indptr) = (Vec::new(), vec![0]);
        let mut flush = |names: &mut Strings| {
            py.check_signals()?;
            let batch = hasher.lookup_all(names).into_py_result()?;
            names.clear();
            alloc::extend(&mut keys, batch.into_iter()).into_py_result()
        };
        let tuple_type = py.get_type::<PyTuple>();
        for_each_item(rows, |row| {
            for_each_item(&row, |pair| {
                let is_tuple = pair.is_instance_of::<PyTuple>();
                let (name, value) =
                    if is_tuple { pair } else { tuple_type.call1((pair,))? }.extract()?;
                let value = write_feature_name(&name, &value, &mut names)?;
                if value != 0.0 {
                    alloc::push(&mut values, value).into_py_result()?;
                }
                if names.len() >= NAMES_PER_BATCH { flush(&mut names) } else { Ok(()) }
            })?;
            alloc::push(&mut indptr, values.len() as i64).into_py_result()
        })?;
        flush(&mut names)?;
        values.iter_mut().zip(&keys).for_each(|(value, key)| *value *= f64::from(decode_sign(key)));
        Ok(CsrArrays {
            data: into_array(py, values)?.into(),
            indices: into_array(py, decode_columns(&keys).into_py_result()?)?.into(),
            indptr: into_array(py, indptr)?.into(),
            column_count: self.column_count.get(),
        })
    }
}

/// Returns the value of a feature, and appends its name unless the value is zero. A string value
/// becomes part of the name.
fn write_feature_name(
    name: &Bound<PyAny>,
    value: &Bound<PyAny>,
    names: &mut Strings,
) -> PyResult<f64> {
    let mut write = |fragment: &Bound<PyAny>| {
        let require_bytes = || match fragment.is_instance_of::<PyBytes>() {
            true => Ok(fragment.clone()),
            false => Err(PyTypeError::new_err("feature names must be strings")),
        };
        write_term(fragment, true, require_bytes, &mut names.items)
    };
    let number = if value.is_instance_of::<PyString>() {
        write(name.str()?.as_any())?;
        write(PyString::new(name.py(), "=").as_any())?;
        write(value.str()?.as_any())?;
        1.0
    } else {
        let number = value.extract()?;
        if number == 0.0 {
            return Ok(number);
        }
        write(name)?;
        number
    };
    names.end_row().into_py_result()?;
    Ok(number)
}
