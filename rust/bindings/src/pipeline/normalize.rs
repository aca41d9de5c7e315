//! Normalization of text before it is tokenized.

use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyString;
use quickbag_core::analyze::normalize;
use quickbag_core::analyze::normalize::unicode::{Keep, Spellings};
use quickbag_core::analyze::normalize::{Case, Casing, Folding, HtmlRevision, rewrite, unicode};
use quickbag_core::base::ragged::Strings;

use crate::errors::{IntoPyResult, parse_choice};
use crate::input::strings::{borrow_text, make_str};
use crate::shutdown::call_python;

pub fn parse_case(case: &str) -> PyResult<Case> {
    let cases = [("keep", Case::Keep), ("lower", Case::Lower), ("turkish", Case::Turkish)];
    parse_choice("case", case, &cases)
}

#[pyclass(frozen, module = "quickbag._native")]
pub struct Rewrite(pub Arc<rewrite::Rewrite>);

#[pymethods]
impl Rewrite {
    #[new]
    fn new(trigger: &str, rules: Vec<(String, String)>) -> PyResult<Self> {
        Ok(Self(rewrite::Rewrite::new(trigger, rules).map_err(PyValueError::new_err)?.into()))
    }
}

#[pyclass(frozen, module = "quickbag._native")]
pub struct Normalizer(pub Arc<normalize::Normalizer>);

#[pymethods]
impl Normalizer {
    #[staticmethod]
    fn from_pages(lowercase: bool, load_page: Py<PyAny>) -> Self {
        let source = move |first_code_point| {
            call_python(|py| read_page(load_page.bind(py), first_code_point))
        };
        let case = if lowercase { Case::Lower } else { Case::Keep };
        Self(Arc::new(Arc::new(Folding::new(case, Box::new(source))).into()))
    }

    #[staticmethod]
    #[pyo3(signature = (
        case, keep, *, strip_html=false, html_revision=1, cased_rewrite=None,
        spellings=Spellings::new(), folds_digits=false, rewrites=Vec::new(), accents=None,
    ))]
    #[expect(clippy::too_many_arguments, reason = "these are Python keyword arguments")]
    fn unicode(
        case: &str,
        keep: &str,
        strip_html: bool,
        html_revision: u32,
        cased_rewrite: Option<&Rewrite>,
        spellings: Spellings,
        folds_digits: bool,
        rewrites: Vec<PyRef<Rewrite>>,
        accents: Option<&Self>,
    ) -> PyResult<Self> {
        let kept = [("all", Keep::All), ("words", Keep::Words), ("emoji", Keep::WordsAndEmoji)];
        let (case, keep) = (parse_case(case)?, parse_choice("keep", keep, &kept)?);
        let html_revision = match html_revision {
            1 => HtmlRevision::WordCount,
            2 => HtmlRevision::Attributes,
            _ => {
                let message = format!("html_revision must be 1 or 2; got {html_revision}.");
                return Err(PyValueError::new_err(message));
            }
        };
        Ok(Self(Arc::new(normalize::Normalizer {
            strip_html,
            html_revision,
            cased_rewrite: cased_rewrite.map(|rewrite| rewrite.0.clone()),
            folding: unicode::build_folding(case, keep, spellings, folds_digits),
            rewrites: rewrites.iter().map(|rewrite| rewrite.0.clone()).collect(),
            compose: true,
            accents: accents.map(|accents| accents.0.folding.clone()),
        })))
    }

    #[staticmethod]
    fn accents(spellings: Spellings) -> Self {
        Self(Arc::new(unicode::build_accent_folding(spellings).into()))
    }

    fn apply<'py>(&self, text: &Bound<'py, PyString>) -> PyResult<Bound<'py, PyString>> {
        make_str(text.py(), &self.0.apply(borrow_text(text)?).into_py_result()?)
    }
}

fn read_page(load_page: &Bound<PyAny>, first_code_point: u32) -> PyResult<(Strings, Vec<Casing>)> {
    let (replacements, casing): (Vec<PyBackedBytes>, PyBackedBytes) =
        load_page.call1((first_code_point,))?.extract()?;
    let mut strings = Strings::default();
    replacements.iter().try_for_each(|replacement| strings.push(replacement)).into_py_result()?;
    let casing = casing.iter().map(|letter| match letter {
        b'c' => Casing::Cased,
        b'i' => Casing::Ignorable,
        _ => Casing::Uncased,
    });
    Ok((strings, casing.collect()))
}
