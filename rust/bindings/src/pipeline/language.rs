//! Stemmers and stop lists.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use quickbag_core::analyze::filters::language;
use quickbag_core::analyze::filters::stem::Algorithm;

#[pyfunction]
pub fn has_stemmer(name: &str) -> bool {
    Algorithm::find(name, 1).is_some()
}

#[pyfunction]
pub fn get_stop_list(code: &str) -> Option<Vec<&'static str>> {
    language::get_stop_list(code).map(Vec::from)
}

#[pyfunction]
pub fn get_data_versions() -> BTreeMap<&'static str, &'static str> {
    language::VERSIONS.into()
}
