//! Conversions between the core's errors and Python's exceptions.

use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyUnicodeEncodeError, PyValueError};
use pyo3::prelude::*;
use quickbag_core::{Error, Result};

pub fn to_core_error(error: PyErr) -> Error {
    Error::Callback(Box::new(error))
}

pub fn to_python_error(error: Error) -> PyErr {
    match error {
        Error::OutOfMemory => {
            crate::_native::release_cached_pages();
            PyMemoryError::new_err(error.to_string())
        }
        Error::Surrogate(term) => Python::attach(|py| {
            let term = crate::input::strings::make_str(py, &term);
            let encoded = term.and_then(|term| term.encode_utf8());
            encoded.err().unwrap_or_else(|| PyUnicodeEncodeError::new_err("lone surrogate"))
        }),
        Error::Callback(error) => match error.downcast() {
            Ok(error) => *error,
            Err(other) => PyRuntimeError::new_err(other.to_string()),
        },
        other => PyValueError::new_err(other.to_string()),
    }
}

/// Converts the core's errors for `?`.
pub trait IntoPyResult<T> {
    fn into_py_result(self) -> PyResult<T>;
}

impl<T> IntoPyResult<T> for Result<T> {
    #[inline]
    fn into_py_result(self) -> PyResult<T> {
        self.map_err(to_python_error)
    }
}

/// Returns the value of `choices` that `name` selects. The error names `parameter`.
pub fn parse_choice<T: Copy>(parameter: &str, name: &str, choices: &[(&str, T)]) -> PyResult<T> {
    let found = choices.iter().find(|choice| choice.0 == name);
    found.map(|choice| choice.1).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|choice| choice.0).collect();
        PyValueError::new_err(format!("{parameter} must be one of {names:?}; got {name:?}."))
    })
}
