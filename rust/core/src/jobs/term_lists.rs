//! Converts documents to lists of terms.

use crate::Result;
use crate::analyze::chunking;
use crate::analyze::pipeline::{Scratch, TextPipeline};
use crate::base::alloc;
use crate::base::parallel::Workers;
use crate::base::ragged::{Ragged, Strings};
use crate::base::text::Text;
use crate::tables::Interner;

#[derive(Default)]
pub struct TermLists {
    states: Vec<(Scratch, Interner)>,
    /// The worker that read each chunk, and the chunk's rows of that worker's term IDs.
    chunks: Vec<(usize, Ragged<u32>)>,
}

impl TermLists {
    pub fn add_texts(
        &mut self,
        pipeline: &TextPipeline,
        texts: &[Text],
        workers: &Workers,
    ) -> Result<()> {
        let (chunks, costs) = pipeline.make_unsplit_chunks(texts)?;
        let (work, tasks) = (chunking::sum_work(&costs), chunks.into_iter());
        let chunks = workers.map_with(
            &mut self.states,
            work,
            tasks,
            |worker, (scratch, terms), chunk| {
                let mut ids = Ragged::default();
                pipeline.encode_terms(chunk, scratch, terms, &mut ids)?;
                Ok((worker, ids))
            },
        )?;
        alloc::extend(&mut self.chunks, chunks.into_iter())
    }

    /// Returns the distinct terms of each worker.
    pub fn iter_terms(&self) -> impl Iterator<Item = &Strings> {
        self.states.iter().map(|(_, interner)| interner.terms())
    }

    /// Returns, for each document, a worker and indices into that worker's terms.
    pub fn iter_rows(&self) -> impl Iterator<Item = (usize, &[u32])> {
        self.chunks.iter().flat_map(|(worker, ids)| ids.rows().map(|row| (*worker, row)))
    }
}
