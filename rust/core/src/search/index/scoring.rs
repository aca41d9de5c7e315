//! The BM25 and cosine formulas.
//!
//! Columns are numbered in the order in which terms arrived, so no score may depend on their order.
//! BM25 sums in the order of the terms' text, and cosine sums integers. Logarithms are correctly
//! rounded, and so the same on every CPU.

use super::documents::{Documents, Size};
use crate::Result;
use crate::base::alloc;
use crate::search::collector::Scorer;

#[derive(Debug, Clone, Copy)]
pub enum Scoring {
    /// Lucene's variant.
    Bm25 { k1: f64, b: f64 },
    /// Between tf-idf vectors, with scikit-learn's smooth idf.
    Cosine,
}

/// A smooth idf is at least one, so its square times this is an integer.
const SQUARE_SCALE: f64 = (1u64 << 52) as f64;

/// A distinct term of a query.
#[derive(Clone, Copy)]
pub struct QueryTerm {
    pub column: i32,
    pub count: u64,
    /// What multiplies a document's impact in the score.
    pub weight: f64,
}

pub struct Formulas {
    pub scoring: Scoring,
    /// For cosine, `ln(n + 1)` for each `n` up to the number of documents.
    logarithms: Vec<f64>,
}

impl Formulas {
    pub fn new(scoring: Scoring) -> Self {
        Self { scoring, logarithms: vec![0.0] }
    }

    pub fn reserve_for_documents(&mut self, document_count: usize) -> Result<()> {
        let Scoring::Cosine = self.scoring else { return Ok(()) };
        let missing = self.logarithms.len()..document_count + 1;
        alloc::extend(&mut self.logarithms, missing.map(|n| pxfm::f_log((n + 1) as f64)))
    }

    #[inline(always)]
    pub fn compute_smooth_idf(&self, frequency: u32, size: Size) -> f64 {
        self.logarithms[size.document_count] - self.logarithms[frequency as usize] + 1.0
    }

    /// Returns `count` times the square of a smooth idf, times [`SQUARE_SCALE`].
    #[inline(always)]
    fn weigh_exactly(&self, count: u64, frequency: u32, size: Size) -> u128 {
        let idf = self.compute_smooth_idf(frequency, size);
        u128::from(count) * u128::from((idf * idf * SQUARE_SCALE) as i64 as u64)
    }

    /// Sets the weights of `terms`, and returns the scaled square of the query's norm for cosine.
    /// `unknown_squares` is the sum of the squared counts of the terms that no document has.
    pub fn weigh_query(
        &self,
        terms: &mut [QueryTerm],
        unknown_squares: u64,
        documents: &Documents,
    ) -> f64 {
        let size = documents.live_size;
        let get_frequency = |term: &QueryTerm| documents.frequencies[term.column as usize];
        if let Scoring::Bm25 { .. } = self.scoring {
            for term in terms {
                let ratio = (size.document_count + 1) as f64 / (get_frequency(term) as f64 + 0.5);
                term.weight = term.count as f64 * pxfm::f_log(ratio);
            }
            return 0.0;
        }
        let weigh =
            |term: &QueryTerm| self.weigh_exactly(term.count.pow(2), get_frequency(term), size);
        let known_square: u128 = terms.iter().map(weigh).sum();
        let square = (known_square + self.weigh_exactly(unknown_squares, 0, size)) as f64;
        let norm = (square / SQUARE_SCALE).sqrt();
        for term in terms {
            let idf = self.compute_smooth_idf(get_frequency(term), size);
            term.weight = term.count as f64 * idf * idf / norm;
        }
        square
    }
}

/// Returns the count at which a term's BM25 impact is one half, in a document of `length` tokens.
#[inline(always)]
pub fn compute_half_saturation(k1: f64, b: f64, length: u64, mean_length: f64) -> f64 {
    k1 * (1.0 - b + b * length as f64 / mean_length)
}

pub struct DocumentScorer<'a> {
    pub formulas: &'a Formulas,
    pub documents: &'a Documents,
    pub terms: &'a [QueryTerm],
    /// The result of [`Formulas::weigh_query`].
    pub query_square: f64,
    pub is_allowed: Option<&'a [bool]>,
}

impl Scorer for DocumentScorer<'_> {
    #[inline(always)]
    fn is_allowed(&self, row: usize) -> bool {
        self.is_allowed.is_none_or(|flags| flags[row]) && !self.documents.is_removed[row]
    }

    #[inline(always)]
    fn prefetch(&self, row: usize) {
        self.documents.matrix.prefetch_row(row);
    }

    fn compute_score(&self, row: usize) -> f64 {
        let Documents { matrix, lengths, frequencies, live_size: size, .. } = self.documents;
        let (columns, counts) = matrix.row(row);
        if columns.is_empty() {
            return 0.0;
        }
        // Whether a document has a term is unpredictable, so a missing one gets the count zero.
        let find_count = |term: &QueryTerm| {
            let index =
                columns.partition_point(|&column| column < term.column).min(columns.len() - 1);
            counts[index] * f32::from(columns[index] == term.column)
        };
        if let Scoring::Bm25 { k1, b } = self.formulas.scoring {
            let half = compute_half_saturation(k1, b, lengths[row], size.compute_mean_length());
            let score_term = |term: &QueryTerm| {
                let count = f64::from(find_count(term));
                term.weight * (count / (count + half.max(f64::MIN_POSITIVE)))
            };
            return self.terms.iter().map(score_term).sum();
        }
        let weigh = |column: i32, count: u64| {
            self.formulas.weigh_exactly(count, frequencies[column as usize], *size)
        };
        let multiply = |term: &QueryTerm| weigh(term.column, term.count * find_count(term) as u64);
        let product: u128 = self.terms.iter().map(multiply).sum();
        if product == 0 {
            return 0.0;
        }
        let squares = columns.iter().zip(counts).map(|(&i, &n)| weigh(i, (n as i64 as u64).pow(2)));
        (product as f64 / (self.query_square * squares.sum::<u128>() as f64).sqrt()).min(1.0)
    }
}
