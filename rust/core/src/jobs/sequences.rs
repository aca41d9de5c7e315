//! Converts documents to sequences of term IDs.

use crate::Result;
use crate::analyze::chunking;
use crate::analyze::pipeline::{Scratch, TextPipeline};
use crate::base::alloc;
use crate::base::parallel::Workers;
use crate::base::ragged::Ragged;
use crate::base::text::Text;
use crate::tables::{ABSENT, Vocabulary};

#[derive(Debug, Clone, Copy)]
pub struct SequenceOptions {
    /// The ID of the first column.
    pub first_id: u32,
    /// The ID of a term that has no column, or [`ABSENT`] to remove it.
    pub unknown_id: u32,
    pub max_length: usize,
    /// Whether a document that exceeds `max_length` is truncated at its start rather than its end.
    pub truncate_left: bool,
}

#[derive(Default)]
pub struct Sequences {
    partitions: Vec<Ragged<u32>>,
    scratch: Vec<(Scratch, Ragged<u32>)>,
}

impl Sequences {
    pub fn add_texts(
        &mut self,
        pipeline: &TextPipeline,
        texts: &[Text],
        vocabulary: &Vocabulary,
        options: SequenceOptions,
        workers: &Workers,
    ) -> Result<()> {
        let SequenceOptions { first_id, unknown_id, max_length, truncate_left } = options;
        let (chunks, costs) = pipeline.make_unsplit_chunks(texts)?;
        let (work, tasks) = (chunking::sum_work(&costs), chunks.into_iter());
        let partitions =
            workers.map_with(&mut self.scratch, work, tasks, |_, (scratch, keys), chunk| {
                keys.clear();
                pipeline.encode_terms(chunk, scratch, &mut &*vocabulary, keys)?;
                keys.retain_from(0, |_, key| {
                    *key = if *key == ABSENT { unknown_id } else { *key + first_id };
                    *key != ABSENT
                });
                let mut partition = Ragged::default();
                partition
                    .items
                    .spare_mut(keys.items.len().min(max_length.saturating_mul(keys.len())))?;
                for row in keys.rows() {
                    let len = row.len().min(max_length);
                    partition.push(if truncate_left {
                        &row[row.len() - len..]
                    } else {
                        &row[..len]
                    })?;
                }
                Ok(partition)
            })?;
        alloc::extend(&mut self.partitions, partitions.into_iter())
    }

    pub fn get_lengths(&self) -> Result<Vec<i64>> {
        let mut lengths = Vec::new();
        for partition in &self.partitions {
            alloc::extend(&mut lengths, partition.ranges().map(|row| row.len() as i64))?;
        }
        Ok(lengths)
    }

    /// Writes each row to `out`, which must be filled with the padding ID. With a `row_width`, each
    /// row is padded to that length: at its start if `pad_left`, and otherwise at its end.
    pub fn write(
        &self,
        out: &mut [i64],
        row_width: Option<usize>,
        pad_left: bool,
        workers: &Workers,
    ) -> Result<()> {
        let size = |partition: &Ragged<u32>| {
            row_width.map_or(partition.items.len(), |row_width| row_width * partition.len())
        };
        let (work, sizes) = (out.len() / 8, self.partitions.iter().map(size));
        workers.for_each(
            work,
            self.partitions.iter().zip(alloc::split(out, sizes)),
            |(partition, out)| {
                let sizes = partition.ranges().map(|row| row_width.unwrap_or(row.len()));
                for (row, out) in partition.rows().zip(alloc::split(out, sizes)) {
                    let start = if pad_left { out.len() - row.len() } else { 0 };
                    out[start..].iter_mut().zip(row).for_each(|(out, &id)| *out = id.into());
                }
                Ok(())
            },
        )
    }
}
