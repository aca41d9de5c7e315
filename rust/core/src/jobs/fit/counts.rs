//! The document frequency and the collection frequency of each term.

use std::sync::Arc;

use crate::Result;
use crate::base::alloc;
use crate::base::parallel::Workers;
use crate::base::ragged::Strings;
use crate::tables::sort_terms::sort_unique_terms;

#[derive(Default, Clone)]
pub struct TermCounts {
    pub document_count: usize,
    /// Distinct and in ascending order.
    pub terms: Arc<Strings>,
    /// For each term, the number of documents that contain it. Empty unless requested.
    pub document_frequencies: Vec<i64>,
    /// For each term, its number of occurrences. Empty unless requested.
    pub collection_frequencies: Vec<i64>,
}

impl TermCounts {
    /// Returns the counts of all the documents of `inputs`.
    pub fn merge(inputs: &[&Self], workers: &Workers) -> Result<Self> {
        let lists: Vec<_> = inputs.iter().map(|input| &*input.terms).collect();
        let (terms, ranks) = sort_unique_terms(&lists, workers)?;
        let fields: [fn(&Self) -> &[i64]; 2] =
            [|input| &input.document_frequencies, |input| &input.collection_frequencies];
        let mut sums = workers.map(terms.len(), fields.into_iter(), |field| {
            let mut sums = alloc::zeroed(terms.len())?;
            let counts = inputs.iter().flat_map(|input| field(input));
            counts.zip(&ranks).for_each(|(count, &rank)| sums[rank as usize] += count);
            Ok(sums)
        })?;
        Ok(Self {
            document_count: inputs.iter().map(|input| input.document_count).sum(),
            terms: terms.into(),
            collection_frequencies: sums.swap_remove(1),
            document_frequencies: sums.swap_remove(0),
        })
    }
}
