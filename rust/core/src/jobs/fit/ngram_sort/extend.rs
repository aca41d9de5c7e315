//! Extends an n-gram by grouping its occurrences by the next word.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::{Pod, Zeroable};

use super::FIRST_CHAINED_SIZE;
use super::scatter::BufferedScatter;
use crate::analyze::ngrams::NgramRange;
use crate::base::alloc;
use crate::base::buffer::Buffer;
use crate::base::parallel::InterruptCounter;
use crate::base::prefetch::{PREFETCH_DISTANCE, prefetch};
use crate::base::ragged::Strings;
use crate::jobs::fit::term_stats::TermStats;
use crate::simd::{SORT_PADDING, dispatch};
use crate::{Result, simd};

/// The prefetch distance for `word_stats`. It is short because most groups of occurrences are.
const STATS_PREFETCH_DISTANCE: usize = 16;

/// One occurrence of an n-gram.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Occurrence {
    /// The position of its first word in the corpus.
    pub position: u32,
    /// Identifies the document, and is not zero.
    pub document: u32,
    /// The word that follows the n-gram.
    pub next_word: u32,
}

/// A node of the n-gram trie in preorder. Its parent is the last preceding node of `size - 1`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    pub word: u32,
    pub size: u32,
    pub document_frequency: u32,
    pub collection_frequency: u32,
}

#[derive(Clone, Copy, Default, Zeroable)]
#[repr(C)]
struct NextWordStats {
    stats: TermStats<u32>,
    /// After counting: the output index of the next occurrence, or the ordinal of an n-gram of the
    /// maximum size.
    cursor: u32,
}

// Four entries fill a cache line.
const _: () = assert!(size_of::<NextWordStats>() == 16);

pub struct SortContext<'a> {
    pub words: &'a [u32],
    pub word_strings: &'a Strings,
    pub range: NgramRange,
    pub min_df: u32,
    /// The number of threads in the sort.
    pub thread_count: usize,
    /// See [`super::NgramSorter::ordinals`]. Empty if there will be no matrix.
    pub ordinals: Vec<&'a [AtomicU32]>,
}

impl SortContext<'_> {
    fn get_ordinals(&self, size: usize) -> Option<&[AtomicU32]> {
        if size < self.range.min {
            return None;
        }
        Some(
            self.ordinals[self
                .ordinals
                .len()
                .checked_sub(self.range.max.min(FIRST_CHAINED_SIZE).saturating_sub(size) + 1)?],
        )
    }
}

/// The result of one task.
#[derive(Default)]
pub struct TaskOutput {
    pub extender: usize,
    pub nodes: Range<usize>,
    pub term_count: usize,
    pub byte_count: usize,
}

/// The extensions of one n-gram, and their concatenated occurrences.
#[derive(Default)]
struct Level {
    nodes: Buffer<Node>,
    occurrences: Buffer<Occurrence>,
}

#[derive(Default)]
pub struct NgramExtender {
    /// In the order of the vocabulary, within each task.
    pub nodes: Vec<Node>,
    output: TaskOutput,
    /// The value of `output.term_count` when the current first word began.
    first_word_term_offset: usize,
    /// Indexed by word. All zeros between uses.
    word_stats: Vec<NextWordStats>,
    /// The buffered ordinals of the n-grams of the maximum size.
    pending_ordinals: BufferedScatter,
    next_words: Buffer<u32>,
    sorted: Buffer<u32>,
    levels: Vec<Level>,
    interrupt_counter: InterruptCounter<{ 1 << 20 }>,
}

impl NgramExtender {
    /// Finds the n-grams that start with the words in `groups`, given the occurrences of each.
    pub fn extend_words<'a>(
        &mut self,
        context: &SortContext,
        extender: usize,
        groups: impl Iterator<Item = (usize, &'a [Occurrence])>,
    ) -> Result<TaskOutput> {
        if self.word_stats.is_empty() {
            self.word_stats = alloc::zeroed(context.word_strings.len() + 1)?;
            self.levels.resize_with(context.range.max + 1, Level::default);
            self.pending_ordinals =
                BufferedScatter::new(context.words.len(), context.thread_count)?;
        }
        let first_node = self.nodes.len();
        for (word, occurrences) in groups {
            let document_changes = occurrences.windows(2).filter(|pair| {
                prefetch(pair, PREFETCH_DISTANCE);
                pair[0].document != pair[1].document
            });
            let (document_frequency, collection_frequency) =
                (document_changes.count() as u32 + 1, occurrences.len() as u32);
            if document_frequency >= context.min_df {
                self.first_word_term_offset = self.output.term_count;
                let node =
                    Node { word: word as u32, size: 1, document_frequency, collection_frequency };
                let byte_count = self.add_node(context, node, 0)?;
                self.extend(context, occurrences, 2, byte_count + 1)?;
            }
        }
        Ok(TaskOutput {
            extender,
            nodes: first_node..self.nodes.len(),
            ..std::mem::take(&mut self.output)
        })
    }

    /// Records an n-gram that has `prefix_len` bytes before its last word, and returns its length.
    #[inline(always)]
    fn add_node(&mut self, context: &SortContext, node: Node, prefix_len: usize) -> Result<usize> {
        alloc::push(&mut self.nodes, node)?;
        let byte_count = prefix_len + context.word_strings.range(node.word as usize).len();
        if node.size as usize >= context.range.min {
            self.output.term_count += 1;
            self.output.byte_count += byte_count;
        }
        Ok(byte_count)
    }

    /// Returns the ordinal of the latest term among those with the same first word.
    #[inline(always)]
    fn get_current_ordinal(&self) -> u32 {
        (self.output.term_count - self.first_word_term_offset) as u32
    }

    /// Finds the n-grams of `size` words or more that extend the n-gram at `occurrences`.
    fn extend(
        &mut self,
        context: &SortContext,
        occurrences: &[Occurrence],
        size: usize,
        prefix_len: usize,
    ) -> Result<()> {
        if size > context.range.max {
            return Ok(());
        }
        self.interrupt_counter.add_work(occurrences.len())?;
        self.count_next_words(occurrences)?;
        // `add_longest_ngrams` also writes zeros, which would erase the ordinal of a chained
        // prefix.
        if size == context.range.max && size <= FIRST_CHAINED_SIZE {
            return self.add_longest_ngrams(context, occurrences, prefix_len);
        }
        let mut level = std::mem::take(&mut self.levels[size]);
        self.group_by_next_word(context, occurrences, size, &mut level)?;
        let mut rest = &*level.occurrences;
        for &node in level.nodes.iter() {
            let occurrences = rest
                .split_off(..node.collection_frequency as usize)
                .expect("the level has the occurrences of every node");
            let byte_count = self.add_node(context, node, prefix_len)?;
            if let Some(ordinals) = context.get_ordinals(size) {
                occurrences.iter().for_each(|occurrence| {
                    ordinals[occurrence.position as usize]
                        .store(self.get_current_ordinal(), Relaxed)
                });
            }
            self.extend(context, occurrences, size + 1, byte_count + 1)?;
        }
        self.levels[size] = level;
        Ok(())
    }

    /// Counts each next word in `word_stats`, and lists those words in `sorted`.
    fn count_next_words(&mut self, occurrences: &[Occurrence]) -> Result<()> {
        let word_stats = &mut self.word_stats[..];
        let next_words =
            self.next_words.storage_mut(occurrences.len().min(word_stats.len()) + SORT_PADDING)?;
        let mut count = 0;
        for (i, occurrence) in occurrences.iter().enumerate() {
            prefetch(
                word_stats,
                occurrences
                    .get(i + STATS_PREFETCH_DISTANCE)
                    .map_or(0, |upcoming| upcoming.next_word as usize),
            );
            let stats = &mut word_stats[occurrence.next_word as usize].stats;
            next_words[count] = occurrence.next_word;
            count += usize::from(stats.collection_frequency == 0);
            stats.add_occurrence(occurrence.document);
        }
        let sorted = self.sorted.storage_mut(simd::get_sort_capacity(count))?;
        match count {
            1 => sorted[0] = next_words[0],
            _ => dispatch!(simd => simd::sort(simd, next_words, count, sorted)),
        }
        self.sorted.set_len(count);
        Ok(())
    }

    /// Returns the extension by `word`, unless it is below `min_df` or `word` is the end marker.
    #[inline(always)]
    fn make_extension(&self, context: &SortContext, word: u32, size: usize) -> Option<Node> {
        let TermStats { document_frequency, collection_frequency, .. } =
            self.word_stats[word as usize].stats;
        (document_frequency >= context.min_df && word as usize != context.word_strings.len())
            .then_some(Node { word, size: size as u32, document_frequency, collection_frequency })
    }

    /// Flushes the buffered ordinals.
    pub fn finish(&mut self, context: &SortContext) {
        if let Some(ordinals) = context.get_ordinals(context.range.max) {
            std::mem::take(&mut self.pending_ordinals).finish(ordinals);
        }
    }

    fn clear_word_stats(&mut self) {
        self.sorted
            .iter()
            .for_each(|&word| self.word_stats[word as usize] = NextWordStats::default());
    }

    /// These n-grams are not extended, so their occurrences need no grouping.
    fn add_longest_ngrams(
        &mut self,
        context: &SortContext,
        occurrences: &[Occurrence],
        prefix_len: usize,
    ) -> Result<()> {
        for i in 0..self.sorted.len() {
            if let Some(node) = self.make_extension(context, self.sorted[i], context.range.max) {
                self.add_node(context, node, prefix_len)?;
                self.word_stats[node.word as usize].cursor = self.get_current_ordinal();
            }
        }
        if let Some(ordinals) = context.get_ordinals(context.range.max) {
            let word_stats = &self.word_stats[..];
            let writes = occurrences.iter().map(|occurrence| {
                [occurrence.position, word_stats[occurrence.next_word as usize].cursor]
            });
            self.pending_ordinals.extend(ordinals, writes)?;
        }
        self.clear_word_stats();
        Ok(())
    }

    /// Groups `occurrences` by their next word, and advances each past that word.
    fn group_by_next_word(
        &mut self,
        context: &SortContext,
        occurrences: &[Occurrence],
        size: usize,
        level: &mut Level,
    ) -> Result<()> {
        level.nodes.clear();
        // Cursors count from one. Pruned occurrences all go to one extra element at the end.
        let mut end = 1;
        for &word in self.sorted.iter() {
            if let Some(node) = self.make_extension(context, word, size) {
                level.nodes.push(node)?;
                self.word_stats[word as usize].cursor = end;
                end += node.collection_frequency;
            }
        }
        let out = level.occurrences.storage_mut(end as usize)?;
        for occurrence in occurrences {
            let cursor = &mut self.word_stats[occurrence.next_word as usize].cursor;
            out[cursor.checked_sub(1).unwrap_or(end - 1) as usize] = *occurrence;
            *cursor += u32::from(*cursor != 0);
        }
        level.occurrences.set_len(end as usize - 1);
        for occurrence in level.occurrences.iter_mut() {
            occurrence.next_word = context.words[occurrence.position as usize + size];
        }
        self.clear_word_stats();
        Ok(())
    }
}
