//! Constructors of the core's tokenizers.

use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use quickbag_core::analyze::tokenize;
use quickbag_core::analyze::tokenize::{
    Capture, Pattern, PatternSpec, Runs, Scripts, SegmenterRevision, UserWords,
};

use crate::errors::IntoPyResult;

#[derive(FromPyObject)]
enum PatternFragment {
    Class(usize),
    Syntax(String),
    Assertion(usize, bool, bool),
}

fn convert_fragments(fragments: Vec<PatternFragment>) -> Vec<tokenize::PatternFragment> {
    let convert = |fragment| match fragment {
        PatternFragment::Class(index) => tokenize::PatternFragment::Class(index),
        PatternFragment::Syntax(text) => tokenize::PatternFragment::Syntax(text),
        PatternFragment::Assertion(index, looks_ahead, is_negated) => {
            tokenize::PatternFragment::Assertion { index, looks_ahead, is_negated }
        }
    };
    fragments.into_iter().map(convert).collect()
}

#[pyclass(frozen, module = "quickbag._native")]
pub struct Compounds(pub Arc<tokenize::Compounds>);

#[pymethods]
impl Compounds {
    #[new]
    fn new(rules: Vec<(String, bool)>, min_length: usize) -> PyResult<Self> {
        Ok(Self(tokenize::Compounds::new(rules, min_length).map_err(PyValueError::new_err)?.into()))
    }
}

#[pyclass(frozen, module = "quickbag._native")]
pub struct Tokenizer(pub Arc<tokenize::Tokenizer>);

#[pymethods]
impl Tokenizer {
    #[staticmethod]
    fn runs(ascii_members: &[u8], min_chars: usize) -> Self {
        Self(tokenize::Tokenizer::Runs(Runs::new(ascii_members, min_chars)).into())
    }

    #[staticmethod]
    #[pyo3(signature = (min_length, *, segmenter_revision=1, user_words=Vec::new()))]
    fn scripts(
        min_length: usize,
        segmenter_revision: u32,
        user_words: Vec<PyBackedStr>,
    ) -> PyResult<Self> {
        let revision = match segmenter_revision {
            1 => SegmenterRevision::LongestMatch,
            2 => SegmenterRevision::LeastCost,
            _ => {
                let message =
                    format!("segmenter_revision must be 1 or 2; got {segmenter_revision}.");
                return Err(PyValueError::new_err(message));
            }
        };
        let user_words = UserWords::new(user_words.iter().map(|word| &**word)).into_py_result()?;
        let scripts = Scripts::new(min_length, revision, user_words);
        Ok(Self(tokenize::Tokenizer::Scripts(scripts.into()).into()))
    }

    #[staticmethod]
    fn chars() -> Self {
        Self(tokenize::Tokenizer::Chars.into())
    }

    #[staticmethod]
    fn pretokenized() -> Self {
        Self(tokenize::Tokenizer::Pretokenized.into())
    }

    #[staticmethod]
    #[pyo3(signature = (fragments, classes, *, look_arounds, word_ranges, final_newline_only, depends_on_ends, trim))]
    fn pattern(
        fragments: Vec<PatternFragment>,
        classes: Vec<Vec<(u32, u32)>>,
        look_arounds: [Vec<Vec<PatternFragment>>; 2],
        word_ranges: Vec<(u32, u32)>,
        final_newline_only: bool,
        depends_on_ends: bool,
        trim: Option<(usize, usize)>,
    ) -> Option<Self> {
        let to_class = |ranges: Vec<(u32, u32)>| ranges.into_iter().map(|(a, b)| a..b).collect();
        let [look_behinds, look_aheads] =
            look_arounds.map(|patterns| patterns.into_iter().map(convert_fragments).collect());
        let pattern = Pattern::new(&PatternSpec {
            fragments: convert_fragments(fragments),
            look_behinds,
            look_aheads,
            classes: classes.into_iter().map(to_class).collect(),
            word: to_class(word_ranges),
            final_newline_only,
            depends_on_text_bounds: depends_on_ends,
            capture: trim.map_or(Capture::Group, |(front, back)| Capture::Trimmed(front, back)),
        })?;
        Some(Self(tokenize::Tokenizer::Pattern(pattern.into()).into()))
    }
}
