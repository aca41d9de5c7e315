//! Constructors of the stages after the tokenizer.

use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use quickbag_core::analyze::filters::stem::Algorithm;
use quickbag_core::analyze::filters::stop_words::StopPhrase;
use quickbag_core::analyze::filters::{stem, stop_words};
use quickbag_core::tables::Vocabulary;

use super::normalize::{Normalizer, Rewrite, parse_case};
use crate::gil::CallContext;
use crate::vocabulary::TermList;

#[pyclass(frozen, module = "quickbag._native")]
pub struct StopWords(pub Arc<stop_words::StopWords>);

#[pymethods]
impl StopWords {
    #[new]
    #[pyo3(signature = (words, *, phrase_word_count=0, normalizer=None, phrases=Vec::new()))]
    fn new(
        py: Python,
        words: &TermList,
        phrase_word_count: usize,
        normalizer: Option<&Normalizer>,
        phrases: Vec<(Vec<u32>, Vec<String>, Vec<u8>)>,
    ) -> PyResult<Self> {
        let words = words.index.terms.clone();
        let stop_word_count = words.len().saturating_sub(phrase_word_count) as u32;
        let words =
            CallContext::new(py, None).run(0, |workers| Vocabulary::new(words, None, workers))?;
        let phrases = phrases.into_iter().map(|(word_ids, gap_letters, excluded_bytes)| {
            StopPhrase { word_ids, gap_letters, excluded_bytes }
        });
        let normalizer = normalizer.map(|normalizer| normalizer.0.clone());
        let stop_words =
            stop_words::StopWords::new(words, stop_word_count, normalizer, phrases.collect());
        Ok(Self(stop_words.into()))
    }
}

#[derive(FromPyObject)]
enum StemmerSource<'py> {
    Snowball(String),
    Rules(PyRef<'py, Rewrite>),
}

#[pyclass(frozen, module = "quickbag._native")]
pub struct Stemmer(pub stem::Stemmer);

#[pymethods]
impl Stemmer {
    #[new]
    #[pyo3(signature = (algorithm, *, revision, input_case, skips_compounds))]
    fn new(
        algorithm: StemmerSource,
        revision: u32,
        input_case: &str,
        skips_compounds: bool,
    ) -> PyResult<Self> {
        let algorithm = match algorithm {
            StemmerSource::Rules(rules) => Algorithm::Rules(rules.0.clone()),
            StemmerSource::Snowball(name) => Algorithm::find(&name, revision).ok_or_else(|| {
                PyValueError::new_err(format!("stemmer {name:?} does not exist."))
            })?,
        };
        Ok(Self(stem::Stemmer { algorithm, input_case: parse_case(input_case)?, skips_compounds }))
    }
}
