//! Feature values as `f64`, read without running Python code.
//!
//! A value that `f64` cannot hold exactly is NaN-boxed: the payload of a quiet NaN is its position,
//! from 1, in a list of objects. Python converts those objects to the matrix's dtype.

use numpy::dtype;
use pyo3::ffi;
use pyo3::prelude::*;

const QUIET_NAN_BITS: u64 = 0x7FF8 << 48;
const PAYLOAD_MASK: u64 = (1 << 51) - 1;
const MAX_EXACT_INTEGER: u64 = 1 << f64::MANTISSA_DIGITS;
/// `None` is the first boxed value of every call.
const NONE_POSITION: usize = 1;

pub fn make_boxed_value(position: usize) -> f64 {
    f64::from_bits(QUIET_NAN_BITS | position as u64)
}

/// The layout of a NumPy scalar.
#[repr(C)]
struct Scalar<T> {
    header: ffi::PyObject,
    value: T,
}

/// The addresses of NumPy's scalar types, which are static.
pub struct NumberReader {
    float64: usize,
    float32: usize,
    int64: usize,
    int32: usize,
}

impl NumberReader {
    pub fn new(py: Python) -> Self {
        use numpy::PyArrayDescrMethods;
        let [float64, float32, int64, int32] =
            [dtype::<f64>(py), dtype::<f32>(py), dtype::<i64>(py), dtype::<i32>(py)]
                .map(|dtype| dtype.typeobj().as_ptr().addr());
        Self { float64, float32, int64, int32 }
    }

    /// Returns the value of `object`, or `None` if that needs Python code or a new boxed value.
    ///
    /// # Safety
    ///
    /// `object` must be alive. The GIL is not needed, because these types are immutable.
    #[inline(always)]
    pub unsafe fn read(&self, object: *mut ffi::PyObject) -> Option<f64> {
        let from_integer =
            |value: i64| (value.unsigned_abs() <= MAX_EXACT_INTEGER).then_some(value as f64);
        let from_float =
            |value: f64| (!value.is_nan() || value.to_bits() & PAYLOAD_MASK == 0).then_some(value);
        // SAFETY: each branch reads the layout of the type that it checked. Given an `int`,
        // `PyLong_AsLongLongAndOverflow` only reads its digits.
        unsafe {
            let kind = ffi::Py_TYPE(object).addr();
            if ffi::PyLong_CheckExact(object) != 0 || ffi::PyBool_Check(object) != 0 {
                let mut overflow = 0;
                let value = ffi::PyLong_AsLongLongAndOverflow(object, &mut overflow);
                from_integer(value).filter(|_| overflow == 0)
            } else if ffi::PyFloat_CheckExact(object) != 0 || kind == self.float64 {
                from_float(ffi::PyFloat_AS_DOUBLE(object))
            } else if kind == self.float32 {
                from_float((*object.cast::<Scalar<f32>>()).value.into())
            } else if kind == self.int64 {
                from_integer((*object.cast::<Scalar<i64>>()).value)
            } else if kind == self.int32 {
                Some((*object.cast::<Scalar<i32>>()).value.into())
            } else {
                (object == ffi::Py_None()).then(|| make_boxed_value(NONE_POSITION))
            }
        }
    }
}
