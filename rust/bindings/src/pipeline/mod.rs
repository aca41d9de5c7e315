//! The compiled stages from text to terms.

pub mod filters;
pub mod language;
pub mod normalize;
pub mod tokenize;

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyList;
use quickbag_core::analyze::filters::{TokenFilters, TokenMapper};
use quickbag_core::analyze::ngrams::{NgramRange, Ngrams};
use quickbag_core::analyze::pipeline;
use quickbag_core::base::ragged::Strings;

use crate::errors::{IntoPyResult, parse_choice};
use crate::input::source::Source;
use crate::input::strings::{for_each_item, make_str, write_term};
use crate::shutdown::call_python;
use filters::{Stemmer, StopWords};
use normalize::Normalizer;
use tokenize::{Compounds, Tokenizer};

/// `function` takes a list of tokens and returns their replacements.
fn make_token_mapper(function: Py<PyAny>) -> TokenMapper {
    let map_tokens = move |py: Python, tokens: &Strings| {
        let (list, mut replacements) = (PyList::empty(py), Strings::default());
        tokens.rows().try_for_each(|token| list.append(make_str(py, token)?))?;
        for_each_item(&function.bind(py).call1((list,))?, |token| {
            write_term(&token, false, || Ok(token.clone()), &mut replacements.items)?;
            replacements.end_row().into_py_result()
        })?;
        Ok(replacements)
    };
    Box::new(move |tokens| call_python(|py| map_tokens(py, tokens)))
}

#[pyclass(frozen, module = "quickbag._native")]
pub struct TextPipeline(pub Arc<pipeline::TextPipeline>);

#[pymethods]
impl TextPipeline {
    #[new]
    #[pyo3(signature = (
        normalizer, tokenizer, *, unit="word", min_n=1, max_n=1, skip=0, break_ngrams=false,
        compounds=None, min_length=0, weighs_syllables=false, stop_words=None, map_tokens=None,
        stemmer=None, accents=None, min_stripped_length=0, has_gaps=true,
    ))]
    #[expect(clippy::too_many_arguments, reason = "these are Python keyword arguments")]
    fn new(
        normalizer: &Normalizer,
        tokenizer: &Tokenizer,
        unit: &str,
        min_n: usize,
        max_n: usize,
        skip: usize,
        break_ngrams: bool,
        compounds: Option<&Compounds>,
        min_length: usize,
        weighs_syllables: bool,
        stop_words: Option<&StopWords>,
        map_tokens: Option<Py<PyAny>>,
        stemmer: Option<&Stemmer>,
        accents: Option<&Normalizer>,
        min_stripped_length: usize,
        has_gaps: bool,
    ) -> PyResult<Self> {
        let range = NgramRange { min: min_n, max: max_n };
        let word_ngrams = if break_ngrams || skip > 0 {
            Ngrams::SkipGram(range, skip)
        } else {
            Ngrams::Words(range)
        };
        let units = [
            ("word", word_ngrams),
            ("char", Ngrams::Chars(range)),
            ("char_wb", Ngrams::CharWb(range)),
        ];
        let filters = TokenFilters {
            min_length,
            weighs_syllables,
            stop_words: stop_words.map(|stop_words| stop_words.0.clone()),
            mapper: map_tokens.map(make_token_mapper),
            stemmer: stemmer.map(|stemmer| stemmer.0.clone()),
            accents: accents.map(|accents| accents.0.clone()),
            min_stripped_length,
            breaks: break_ngrams,
        };
        Ok(Self(Arc::new(pipeline::TextPipeline {
            normalizer: normalizer.0.clone(),
            tokenizer: tokenizer.0.clone(),
            compounds: compounds.map(|compounds| compounds.0.clone()),
            filters,
            has_gaps,
            ngrams: parse_choice("unit", unit, &units)?,
        })))
    }

    #[getter]
    fn sorts_ngrams(&self) -> bool {
        self.0.id_ngram_range().is_some()
    }

    fn analyze<'py>(&self, py: Python<'py>, source: &Source) -> PyResult<Bound<'py, PyList>> {
        let (mut distinct_terms, mut term_ids) = Default::default();
        source.read(&mut source.make_context(py), |texts, _| {
            if let Some(&text) = texts.first() {
                (distinct_terms, term_ids) = self.0.analyze_text(text)?;
            }
            Ok(())
        })?;
        let strings: Vec<_> =
            distinct_terms.rows().map(|term| make_str(py, term)).collect::<PyResult<_>>()?;
        PyList::new(py, term_ids.iter().map(|&id| &strings[id as usize]))
    }
}
