//! Scores to the arrays that `Predictor` returns.

use numpy::ndarray::{Array1, Array2};
use numpy::{Element, IntoPyArray, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use quickbag_core::Result;
use quickbag_core::base::alloc;
use quickbag_core::jobs::predict::decision::{self, Labeling, Link};

use crate::errors::parse_choice;
use crate::gil::CallContext;

#[derive(Clone, Copy)]
pub enum Output {
    Scores,
    Probabilities,
    Labels,
}

impl FromPyObject<'_, '_> for Output {
    type Error = PyErr;

    fn extract(name: Borrowed<PyAny>) -> PyResult<Self> {
        use Output::*;
        let outputs = [("labels", Labels), ("probabilities", Probabilities), ("scores", Scores)];
        parse_choice("output", name.extract()?, &outputs)
    }
}

/// Consecutive rows, and their length unless the array has one dimension.
pub enum Predictions {
    Floats(Vec<f64>, Option<usize>),
    Integers(Vec<i64>, Option<usize>),
}

impl Predictions {
    pub fn into_array(self, py: Python) -> Bound<PyAny> {
        fn convert<T: Element>(py: Python, items: Vec<T>, width: Option<usize>) -> Bound<PyAny> {
            let Some(width) = width else { return Array1::from(items).into_pyarray(py).into_any() };
            let rows = Array2::from_shape_vec((items.len() / width, width), items);
            rows.expect("the rows have equal lengths").into_pyarray(py).into_any()
        }
        match self {
            Self::Floats(items, width) => convert(py, items, width),
            Self::Integers(items, width) => convert(py, items, width),
        }
    }
}

#[pyclass(frozen, module = "quickbag._native")]
pub struct Decision(decision::Decision);

#[pymethods]
impl Decision {
    #[new]
    fn new(
        intercepts: Vec<f64>,
        link: &str,
        labeling: &str,
        threshold: f64,
        constant_classes: Vec<usize>,
        fallback_probability: f64,
    ) -> PyResult<Self> {
        use {Labeling::*, Link::*};
        let links = [
            ("softmax", Softmax),
            ("logistic", Logistic),
            ("modified_huber", ModifiedHuber),
            ("paired_softmax", PairedSoftmax),
        ];
        let labelings = [("argmax", Argmax), ("binary", Binary), ("multilabel", Multilabel)];
        let decision = decision::Decision {
            intercepts,
            link: parse_choice("link", link, &links)?,
            labeling: parse_choice("labeling", labeling, &labelings)?,
            threshold,
            constant_classes,
            fallback_probability,
        };
        match decision.class_count() {
            0 => Err(PyValueError::new_err("the model has no scores")),
            _ => Ok(Self(decision)),
        }
    }

    fn convert<'py>(
        &self,
        scores: PyReadonlyArray2<'py, f64>,
        output: Output,
    ) -> PyResult<Bound<'py, PyAny>> {
        self.check_score_count(scores.shape()[1])?;
        let (py, scores) = (scores.py(), scores.as_array());
        let convert = |_: &_| self.predict(alloc::collect(scores.iter().copied())?, output);
        Ok(CallContext::new(py, None).run(scores.len(), convert)?.into_array(py))
    }
}

impl Decision {
    pub fn score_count(&self) -> usize {
        self.0.intercepts.len()
    }

    pub fn check_score_count(&self, count: usize) -> PyResult<()> {
        let expected = self.score_count();
        let make_error = || format!("the model has {expected} intercepts, but {count} scores");
        if count == expected { Ok(()) } else { Err(PyValueError::new_err(make_error())) }
    }

    /// `scores` lack the intercepts.
    pub fn predict(&self, mut scores: Vec<f64>, output: Output) -> Result<Predictions> {
        let Self(decision) = self;
        decision.finish_scores(&mut scores);
        let width = (decision.labeling != Labeling::Binary).then(|| decision.class_count());
        Ok(match output {
            Output::Scores => Predictions::Floats(scores, width),
            Output::Probabilities => {
                Predictions::Floats(decision.compute_probabilities(scores)?, width.or(Some(2)))
            }
            Output::Labels => Predictions::Integers(
                decision.choose_labels(&scores)?,
                width.filter(|_| decision.labeling == Labeling::Multilabel),
            ),
        })
    }
}
