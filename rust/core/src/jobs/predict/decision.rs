//! From the scores of a linear model to labels and probabilities, by scikit-learn's formulas.

use pxfm::{f_exp, f_log1p};

use crate::Result;
use crate::base::alloc;

/// The function from scores to probabilities.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Link {
    /// Over all classes. The others apply to each class separately.
    Softmax,
    Logistic,
    ModifiedHuber,
    /// Each class has two scores: the log-likelihoods of the other classes and of itself. Labels
    /// are chosen by the probabilities.
    PairedSoftmax,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Labeling {
    /// The first class with the greatest score.
    Argmax,
    /// One score, for the second of two classes.
    Binary,
    /// Each class is decided separately.
    Multilabel,
}

#[derive(Debug, Clone)]
pub struct Decision {
    /// One for each score.
    pub intercepts: Vec<f64>,
    pub link: Link,
    pub labeling: Labeling,
    /// A class is predicted if its score is greater than this, unless the labeling is `Argmax`.
    pub threshold: f64,
    /// The classes whose score is their probability, 0 or 1.
    pub constant_classes: Vec<usize>,
    /// The probability of each class if all are 0 before they are normalized.
    pub fallback_probability: f64,
}

impl Decision {
    /// The number of classes that have scores.
    pub fn class_count(&self) -> usize {
        self.intercepts.len() / if self.link == Link::PairedSoftmax { 2 } else { 1 }
    }

    /// Adds the intercepts, and leaves [`Self::class_count`] scores for each row.
    pub fn finish_scores(&self, scores: &mut Vec<f64>) {
        for row in scores.chunks_exact_mut(self.intercepts.len()) {
            row.iter_mut().zip(&self.intercepts).for_each(|(score, intercept)| *score += intercept);
        }
        if self.link == Link::PairedSoftmax {
            let len = scores.len() / 2;
            for index in 0..len {
                let (rest, own) = (scores[2 * index], scores[2 * index + 1]);
                // This rounds to 1 where scikit-learn's does, which decides ties between classes.
                let log_total = rest.max(own) + f_log1p(f_exp(-(rest - own).abs()));
                scores[index] = f_exp(own - log_total);
            }
            scores.truncate(len);
        }
    }

    /// Returns the class index of each row of finished scores, or 0 or 1 for each score if the
    /// labeling is `Multilabel`.
    pub fn choose_labels(&self, scores: &[f64]) -> Result<Vec<i64>> {
        if self.labeling != Labeling::Argmax {
            return alloc::collect(scores.iter().map(|&score| i64::from(score > self.threshold)));
        }
        alloc::collect(scores.chunks_exact(self.class_count()).map(|row| {
            (1..row.len()).fold(0, |best, i| if row[i] > row[best] { i } else { best }) as i64
        }))
    }

    /// Returns the probabilities for finished scores. A `Binary` score gives two.
    pub fn compute_probabilities(&self, mut scores: Vec<f64>) -> Result<Vec<f64>> {
        for row in scores.chunks_exact_mut(self.class_count()) {
            self.apply_link(row);
            if self.labeling == Labeling::Argmax {
                match row.iter().sum() {
                    0.0 => row.fill(self.fallback_probability),
                    total => row.iter_mut().for_each(|probability| *probability /= total),
                }
            }
        }
        if self.labeling != Labeling::Binary {
            return Ok(scores);
        }
        let pairs = scores.iter().map(|&probability| [1.0 - probability, probability]);
        Ok(alloc::collect(pairs)?.into_flattened())
    }

    fn apply_link(&self, row: &mut [f64]) {
        let max_score = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        row.iter_mut().for_each(|score| {
            *score = match self.link {
                Link::Softmax => f_exp(*score - max_score),
                Link::Logistic => 1.0 / (1.0 + f_exp(-*score)),
                Link::ModifiedHuber => (score.clamp(-1.0, 1.0) + 1.0) / 2.0,
                Link::PairedSoftmax => *score,
            }
        });
        self.constant_classes.iter().for_each(|&class| row[class] = self.intercepts[class]);
    }
}
