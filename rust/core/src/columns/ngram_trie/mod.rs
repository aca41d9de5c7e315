//! A vocabulary of word n-grams that is searched one word at a time.
//!
//! Each word of a document is looked up once, and n-grams are found from the IDs of their words. No
//! n-gram string is built, and a long n-gram costs no more to find than a short one.
//!
//! `transform` uses it for word n-grams. Benchmark in `benches/dropin.py`: "tf-idf (1,2)
//! transform".

mod transitions;

use transitions::{Transition, TransitionTable};

use crate::analyze::ngrams::NgramRange;
use crate::base::alloc;
use crate::base::buffer::Buffer;
use crate::base::parallel::{Workers, split_evenly};
use crate::base::ragged::{Ragged, Strings};
use crate::base::span::{Span, TermSpans};
use crate::tables::sort_terms::sort_unique_terms;
use crate::tables::{ABSENT, Interner, TermLookup, Vocabulary};
use crate::{Error, Result};

/// The number of terms whose words are looked up together.
const BATCH_LEN: usize = 2048;
const MAX_NODES: u32 = 1 << 31;

/// A node is the column of an n-gram that is a term, or else an ID of at least `column_count`.
pub struct NgramTrie {
    column_count: u32,
    /// Maps each word to its node.
    pub(crate) words: Vocabulary,
    /// One table for each n-gram size from two on.
    levels: Vec<TransitionTable>,
}

/// A range of the terms, as the nodes of their words.
#[derive(Default)]
struct Partition {
    first_term: usize,
    words: Ragged<u32>,
}

impl Partition {
    fn iter_terms(&self) -> impl Iterator<Item = (u32, &[u32])> {
        (self.first_term as u32..).zip(self.words.rows())
    }
}

impl NgramTrie {
    /// The column of each of `terms` is its index. Terms of more than `max_n` words are omitted.
    pub fn new(terms: &Strings, max_n: usize, workers: &Workers) -> Result<Self> {
        let work = terms.len();
        let ranges = split_evenly(work, workers.choose_thread_count(work));
        let (lists, mut partitions): (Vec<_>, Vec<_>) =
            workers.map(work, ranges, |range| split_terms(terms, range))?.into_iter().unzip();
        let (word_strings, mut ranks) =
            sort_unique_terms(&lists.iter().collect::<Vec<_>>(), workers)?;
        let ranks: Vec<_> = alloc::split(&mut ranks, lists.iter().map(Strings::len)).collect();

        let mut node_allocator = NodeAllocator(work as u32);
        let mut nodes = alloc::collect(std::iter::repeat_n(ABSENT, word_strings.len()))?;
        for (partition, ranks) in partitions.iter().zip(&ranks) {
            for (column, words) in partition.iter_terms().filter(|(_, words)| words.len() == 1) {
                nodes[ranks[words[0] as usize] as usize] = column;
            }
        }
        for node in nodes.iter_mut().filter(|node| **node == ABSENT) {
            *node = node_allocator.allocate()?;
        }
        workers.for_each(work, partitions.iter_mut().zip(&ranks), |(partition, ranks)| {
            let get_node = |id: u32| nodes[ranks[id as usize] as usize];
            partition.words.items.iter_mut().for_each(|word| *word = get_node(*word));
            Ok(())
        })?;

        let words = Vocabulary::new(word_strings.into(), Some(&nodes), workers)?;
        let levels = (2..=max_n)
            .map(|size| build_level(&mut partitions, size, &mut node_allocator, workers));
        Ok(Self { column_count: work as u32, words, levels: levels.collect::<Result<_>>()? })
    }

    /// Appends a row to `out` for each row of `words`, with the column of each n-gram that starts
    /// at one of its first `start_count` words. `nodes` is scratch space.
    pub(crate) fn lookup_ngrams(
        &self,
        words: &Ragged<u32>,
        start_count: usize,
        range: NgramRange,
        nodes: &mut Buffer<u32>,
        out: &mut Ragged<u32>,
    ) -> Result<()> {
        // All rows are processed together. N-grams that cross a row boundary are ignored.
        let (word_nodes, len) = (&*words.items, words.items.len());
        nodes.clear();
        nodes.append(word_nodes)?;
        for (level, transitions) in self.levels.iter().enumerate() {
            nodes.grow(len)?;
            nodes.copy_within(level * len..(level + 1) * len, (level + 1) * len);
            transitions.apply(
                &mut nodes[(level + 1) * len..],
                word_nodes.get(level + 1..).unwrap_or_default(),
            );
        }
        for row in words.ranges() {
            for size in range.min..range.max.min(row.len()) + 1 {
                let ngram_nodes =
                    &nodes[(size - 1) * len + row.start..][..start_count.min(row.len() + 1 - size)];
                out.items.extend(
                    ngram_nodes
                        .iter()
                        .map(|&node| if node < self.column_count { node } else { ABSENT }),
                )?;
            }
            out.end_row()?;
        }
        Ok(())
    }
}

/// The next unused node.
struct NodeAllocator(u32);

impl NodeAllocator {
    fn allocate(&mut self) -> Result<u32> {
        if self.0 >= MAX_NODES {
            return Err(Error::TooManyTrieNodes { limit: MAX_NODES as usize });
        }
        self.0 += 1;
        Ok(self.0 - 1)
    }
}

/// Returns the distinct words of the terms in `range`, and those terms as indices into that list.
fn split_terms(terms: &Strings, range: std::ops::Range<usize>) -> Result<(Strings, Partition)> {
    let (mut interner, mut batch) = (Interner::default(), TermSpans::default());
    let mut partition = Partition { first_term: range.start, ..Partition::default() };
    for first in range.clone().step_by(BATCH_LEN) {
        let rows = first..range.end.min(first + BATCH_LEN);
        let text = terms.flat_items(rows.clone());
        crate::base::span::check_offset(text.len())?;
        batch.clear();
        batch.text.append(text)?;
        let mut spaces = memchr::memchr_iter(b' ', text).peekable();
        for term in terms.relative_ranges(rows) {
            let mut start = term.start;
            while let Some(space) = spaces.next_if(|&space| space < term.end) {
                batch.spans.items.push(Span::new(start, space))?;
                start = space + 1;
            }
            batch.spans.items.push(Span::new(start, term.end))?;
            batch.spans.end_row()?;
        }
        interner.lookup_rows(&mut batch, &mut partition.words)?;
    }
    Ok((interner.into_terms(), partition))
}

/// Builds the transitions to the n-grams of `size` words. In each term, word `size - 1` (counted
/// from one) has been replaced by the node of the prefix that it ends. This does the same for word
/// `size`.
fn build_level(
    partitions: &mut [Partition],
    size: usize,
    node_allocator: &mut NodeAllocator,
    workers: &Workers,
) -> Result<TransitionTable> {
    let transition = |words: &[u32], target| Transition {
        source: words[size - 2],
        word: words[size - 1],
        target,
    };
    let (mut transitions, mut prefixes) = (Vec::new(), Vec::new());
    for (column, words) in partitions.iter().flat_map(Partition::iter_terms) {
        if words.len() >= size {
            alloc::push(
                if words.len() == size { &mut transitions } else { &mut prefixes },
                transition(words, column),
            )?;
        }
    }
    let find_prefix_nodes = |table: &TransitionTable| {
        let mut prefix_nodes = alloc::collect(prefixes.iter().map(|transition| transition.source))?;
        table.apply(
            &mut prefix_nodes,
            &alloc::collect(prefixes.iter().map(|transition| transition.word))?,
        );
        Result::Ok(prefix_nodes)
    };
    let node_count = node_allocator.0;
    let mut table = TransitionTable::new(&transitions, node_count, workers)?;
    let mut prefix_nodes = find_prefix_nodes(&table)?;
    if prefix_nodes.contains(&ABSENT) {
        // Some terms start with an n-gram that is not a term.
        let mut missing = Vec::new();
        for (transition, _) in
            prefixes.iter().zip(&prefix_nodes).filter(|(_, node)| **node == ABSENT)
        {
            alloc::push(&mut missing, (transition.source, transition.word))?;
        }
        missing.sort_unstable();
        missing.dedup();
        for (source, word) in missing {
            alloc::push(
                &mut transitions,
                Transition { source, word, target: node_allocator.allocate()? },
            )?;
        }
        table = TransitionTable::new(&transitions, node_count, workers)?;
        prefix_nodes = find_prefix_nodes(&table)?;
    }
    let mut prefix_nodes = prefix_nodes.into_iter();
    for Ragged { items, ends } in partitions.iter_mut().map(|partition| &mut partition.words) {
        for (term, node) in crate::base::ragged::ranges(ends)
            .filter(|term| term.len() > size)
            .zip(&mut prefix_nodes)
        {
            items[term.start + size - 1] = node;
        }
    }
    Ok(table)
}
