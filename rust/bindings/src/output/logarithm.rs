//! Correctly rounded logarithms, which are the same on every CPU. NumPy's and libm's are not.

use numpy::PyReadwriteArray1;
use pyo3::prelude::*;

use crate::errors::parse_choice;
use crate::gil::CallContext;

const CACHE_BITS: u32 = 10;

type Logarithm = fn(f64) -> f64;

#[pyfunction]
pub fn apply_logarithm(mut values: PyReadwriteArray1<f64>, function: &str) -> PyResult<()> {
    let functions: [(_, Logarithm); _] =
        [("log", pxfm::f_log), ("log1p", pxfm::f_log1p), ("log10", pxfm::f_log10)];
    let (function, py) = (parse_choice("function", function, &functions)?, values.py());
    let values = values.as_slice_mut()?;
    CallContext::new(py, None).run(values.len(), |_| {
        // Counts and document frequencies have few distinct values, so results are memoized.
        let mut cache = [(1f64.to_bits(), function(1.0)); 1 << CACHE_BITS];
        for value in values {
            let bits = value.to_bits();
            let hash = (bits ^ bits >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            let entry = &mut cache[(hash >> (u64::BITS - CACHE_BITS)) as usize];
            if entry.0 != bits {
                *entry = (bits, function(*value));
            }
            *value = entry.1;
        }
        Ok(())
    })
}
