//! Writes the strings and the frequencies of the n-grams.

use std::ops::Range;

use super::extend::{NgramExtender, Node, TaskOutput};
use crate::Result;
use crate::analyze::ngrams::NgramRange;
use crate::base::alloc;
use crate::base::buffer::Buffer;
use crate::base::parallel::Workers;
use crate::base::prefetch::{PREFETCH_DISTANCE, SHORT_PREFETCH_DISTANCE, prefetch};
use crate::base::ragged::Strings;
use crate::base::span::WINDOW_BYTES;
use crate::base::uninit::{UninitWriter, extend_partitioned};
use crate::jobs::fit::TermCounts;
use crate::tables::ABSENT;
use crate::tables::term_writer::{TermWriter, write_terms};

/// `tasks` has each range of first words, in order, and its output. Sets the entry of `first_terms`
/// for each word that starts an n-gram.
pub fn write_ngram_terms(
    tasks: &[(Range<usize>, TaskOutput)],
    extenders: &[NgramExtender],
    word_strings: &Strings,
    range: NgramRange,
    needs_counts: bool,
    first_terms: &mut [u32],
    workers: &Workers,
) -> Result<TermCounts> {
    let task_sizes: Vec<_> =
        tasks.iter().map(|(_, output)| (output.term_count, output.byte_count)).collect();
    let work = task_sizes.iter().map(|size| size.0).sum();
    let count_lens: Vec<_> =
        task_sizes.iter().map(|size| if needs_counts { size.0 } else { 0 }).collect();
    let first_terms = alloc::split(first_terms, tasks.iter().map(|(words, _)| words.len()));
    let (mut document_frequencies, mut collection_frequencies) = (Vec::new(), Vec::new());
    let terms = write_terms(&task_sizes, |terms| {
        extend_partitioned(&mut document_frequencies, &count_lens, |document_frequencies| {
            extend_partitioned(&mut collection_frequencies, &count_lens, |collection_frequencies| {
                let counts = document_frequencies
                    .into_iter()
                    .zip(collection_frequencies)
                    .map(|pair| needs_counts.then_some(pair));
                let mut outputs = tasks.iter().zip(terms.into_iter().zip(counts).zip(first_terms));
                // Long partitions keep two threads from faulting in the same huge page.
                let tasks_per_partition =
                    tasks.len().div_ceil(4 * workers.choose_thread_count(work)).max(1);
                let partitions = (0..tasks.len().div_ceil(tasks_per_partition))
                    .map(|_| outputs.by_ref().take(tasks_per_partition).collect::<Vec<_>>());
                workers.for_each(work, partitions, |outputs| {
                    outputs.into_iter().try_for_each(
                        |((words, output), ((out, counts), first_terms))| {
                            let nodes = &extenders[output.extender].nodes[output.nodes.clone()];
                            write_nodes(
                                nodes,
                                word_strings,
                                range,
                                out,
                                counts,
                                (words.start, first_terms),
                            )
                        },
                    )
                })
            })
        })
    })?;
    Ok(TermCounts {
        document_count: 0,
        terms: terms.into(),
        document_frequencies,
        collection_frequencies,
    })
}

/// Writes the terms of one task. `first_terms[0]` belongs to `first_word`.
fn write_nodes(
    nodes: &[Node],
    word_strings: &Strings,
    range: NgramRange,
    mut out: TermWriter,
    mut counts: Option<(UninitWriter<i64>, UninitWriter<i64>)>,
    (first_word, first_terms): (usize, &mut [u32]),
) -> Result<()> {
    let (mut prefix, mut prefix_lens) = (Buffer::default(), vec![0; range.max + 1]);
    for (i, node) in nodes.iter().enumerate() {
        if let Some([near, .., far]) =
            nodes.get(i + SHORT_PREFETCH_DISTANCE / 2..i + SHORT_PREFETCH_DISTANCE)
        {
            prefetch(nodes, i + PREFETCH_DISTANCE);
            prefetch(&word_strings.ends, far.word as usize);
            prefetch(&word_strings.items, word_strings.start(near.word as usize));
        }
        let (size, word) = (node.size as usize, word_strings.range(node.word as usize));
        if size == 1 {
            first_terms[node.word as usize - first_word] = out.next_term_index() as u32;
        }
        let prefix_len = prefix_lens[size - 1];
        if size >= range.min {
            out.append(prefix.storage_mut(prefix_len + WINDOW_BYTES)?, 0..prefix_len);
            out.append(&word_strings.items, word.clone());
            out.end_term();
            if let Some((document_frequencies, collection_frequencies)) = &mut counts {
                document_frequencies.push(node.document_frequency.into());
                collection_frequencies.push(node.collection_frequency.into());
            }
        }
        if size < range.max {
            prefix.set_len(prefix_len);
            prefix.append(&word_strings.items[word])?;
            prefix.push(b' ')?;
            prefix_lens[size] = prefix.len();
        }
    }
    Ok(())
}

/// Returns, for each term, the index of the term without its last word. That is [`ABSENT`] unless
/// it has at least `min_size` words.
pub fn find_prefix_terms(
    tasks: &[(Range<usize>, TaskOutput)],
    extenders: &[NgramExtender],
    range: NgramRange,
    min_size: usize,
) -> Result<Vec<u32>> {
    let (mut prefixes, mut last_by_size) = (Vec::new(), vec![ABSENT; range.max + 1]);
    let nodes = tasks
        .iter()
        .flat_map(|(_, output)| &extenders[output.extender].nodes[output.nodes.clone()]);
    for size in nodes.map(|node| node.size as usize).filter(|&size| size >= range.min) {
        if size >= min_size {
            last_by_size[size] = prefixes.len() as u32;
        }
        alloc::push(&mut prefixes, last_by_size[size - 1])?;
    }
    Ok(prefixes)
}
