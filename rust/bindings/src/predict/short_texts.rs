//! A whole prediction for a few short strings. Opening a `Source` and allocating buffers would take
//! several times as long as the work.

use std::sync::Mutex;

use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};
use quickbag_core::Result;
use quickbag_core::base::alloc;
use quickbag_core::base::text::Text;
use quickbag_core::jobs::predict::ScorerState;

use super::decision::{Decision, Output};
use super::scorer::LinearScorer;
use crate::gil::CallContext;
use crate::input::strings::borrow_text;
use crate::pipeline::TextPipeline;

/// The limits of a call, which holds the GIL.
const MAX_TEXT_COUNT: usize = 64;
const MAX_TOTAL_LEN: usize = 1 << 12;
/// The states cache each distinct token, so they are dropped after this many characters.
const MAX_CACHED_LEN: usize = 1 << 22;

#[derive(Default)]
struct Scratch {
    /// One for each branch.
    states: Vec<ScorerState>,
    total_len: usize,
}

#[pyclass(frozen, module = "quickbag._native")]
pub struct ShortTextModel {
    branches: Vec<(Py<TextPipeline>, Py<LinearScorer>)>,
    decision: Py<Decision>,
    /// No thread waits for this lock, so a forked child can inherit it in any state.
    scratch: Mutex<Scratch>,
}

#[pymethods]
impl ShortTextModel {
    #[new]
    fn new(
        branches: Vec<(Py<TextPipeline>, Py<LinearScorer>)>,
        decision: Py<Decision>,
    ) -> PyResult<Self> {
        for (_, scorer) in &branches {
            decision.get().check_score_count(scorer.get().scorer.score_count())?;
        }
        Ok(Self { branches, decision, scratch: Mutex::default() })
    }

    fn predict<'py>(
        &self,
        documents: &Bound<'py, PyAny>,
        output: Output,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let Some(strings) = collect_short_strings(documents) else { return Ok(None) };
        let texts = strings.iter().map(borrow_text).collect::<PyResult<Vec<_>>>()?;
        let total_len: usize = texts.iter().map(|text| text.len()).sum();
        if total_len > MAX_TOTAL_LEN {
            return Ok(None);
        }
        // The scratch is returned only on success, because an error can leave a cache incomplete.
        let take_scratch = || self.scratch.try_lock().map(|mut slot| std::mem::take(&mut *slot));
        let mut scratch = take_scratch().unwrap_or_default();
        let predictions = CallContext::new(documents.py(), None).run(0, |_| {
            self.decision.get().predict(self.compute_scores(&texts, &mut scratch.states)?, output)
        })?;
        scratch.total_len += total_len;
        if scratch.total_len <= MAX_CACHED_LEN
            && let Ok(mut slot) = self.scratch.try_lock()
        {
            *slot = scratch;
        }
        Ok(Some(predictions.into_array(documents.py())))
    }
}

impl ShortTextModel {
    fn compute_scores(&self, texts: &[Text], states: &mut Vec<ScorerState>) -> Result<Vec<f64>> {
        states.resize_with(self.branches.len(), ScorerState::default);
        let mut scores = alloc::zeroed(texts.len() * self.decision.get().score_count())?;
        for ((pipeline, scorer), state) in self.branches.iter().zip(states) {
            let scorer = scorer.get().make_text_scorer(&pipeline.get().0, true);
            scorer.add_chunk_scores(texts, state, &mut scores)?;
        }
        Ok(scores)
    }
}

fn collect_short_strings<'py>(documents: &Bound<'py, PyAny>) -> Option<Vec<Bound<'py, PyString>>> {
    let list = documents.cast_exact::<PyList>().ok()?;
    let is_short = (1..=MAX_TEXT_COUNT).contains(&list.len());
    is_short.then(|| list.iter().map(|item| item.cast_into_exact().ok()).collect())?
}
