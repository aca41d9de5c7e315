//! Word n-grams, found by sorting rather than hashing.
//!
//! The positions in the corpus are grouped by their word, each group by the next word, and so on.
//! That visits the n-grams in vocabulary order, needs no hash table of them, and partitions the
//! words among the threads. A group below `min_df` is pruned with all its extensions, which is
//! exact because the document frequency of an n-gram is at most that of its prefix.
//!
//! Benchmarks in `benches/dropin.py`, for time and for peak memory: "tf-idf (1,2)" and "(1,4)
//! min_df=4".

mod extend;
mod output;
mod scatter;

use std::ops::Range;
use std::sync::atomic::AtomicU32;

use extend::{NgramExtender, Occurrence, SortContext};

use super::token_ids::CorpusTokenIds;
use super::{TermCounts, VocabularyOptions};
use crate::analyze::chunking;
use crate::analyze::chunking::ChunkCost;
use crate::analyze::ngrams::NgramRange;
use crate::base::alloc;
use crate::base::buffer::Buffer;
use crate::base::parallel::Workers;
use crate::base::prefetch::{
    SHORT_PREFETCH_DISTANCE, gather_by_index, prefetch_sequential, try_for_each_prefetched,
};
use crate::base::ragged::{Ragged, Strings};
use crate::base::uninit::{extend_partitioned, sort_into_buckets};
use crate::simd::dispatch;
use crate::tables::ABSENT;
use crate::{Error, Result};

/// Positions in the corpus are `u32`.
const MAX_TOKENS: usize = u32::MAX as usize - 1;
/// The minimum number of occurrences in one task.
const OCCURRENCES_PER_TASK: usize = 1 << 14;
/// N-grams of this many words or more use one array of ordinals, so memory does not grow with the
/// maximum size. It has the longest n-gram at each position, and the others are its prefixes.
const FIRST_CHAINED_SIZE: usize = 12;

pub struct NgramSorter {
    range: NgramRange,
    /// The rank of each word, and `word_count` after each document.
    words: Ragged<u32>,
    word_count: usize,
    /// The rows of `words` in each chunk.
    chunk_rows: Vec<Range<usize>>,
    /// For each word, the first term that starts with it, or [`ABSENT`]. Then one more `ABSENT`.
    first_terms: Vec<u32>,
    /// For each size above one, and each position: the n-gram's ordinal among the terms that start
    /// with the word there, counted from one. Zero where there is no term.
    ordinals: Vec<Vec<u32>>,
    /// For each term, its prefix of at least [`FIRST_CHAINED_SIZE`] words, or [`ABSENT`]. Empty if
    /// no term is longer than that.
    prefix_terms: Vec<u32>,
}

impl NgramSorter {
    pub fn new(
        token_ids: CorpusTokenIds,
        costs: &[ChunkCost],
        word_count: usize,
        range: NgramRange,
        workers: &Workers,
    ) -> Result<Self> {
        let (mut ends, mut chunk_rows, mut token_count) = (Buffer::default(), Vec::new(), 0);
        for (chunk, cost) in token_ids.chunks.iter().zip(costs) {
            let ids = &token_ids.by_worker[chunk.worker].ids;
            alloc::push(&mut chunk_rows, ends.len()..ends.len() + chunk.rows.len())?;
            ends.extend(chunk.rows.clone().map(|row| {
                token_count += ids.range(row).len() + usize::from(!cost.continues);
                token_count
            }))?;
        }
        if token_count > MAX_TOKENS {
            return Err(Error::TooManyTokens { count: token_count, limit: MAX_TOKENS });
        }
        let chunk_groups: Vec<_> = chunking::group_chunks(costs, 1 << 20).collect();
        let mut words = Ragged { items: Buffer::default(), ends };
        let count_words = |chunk_group: &Range<usize>| {
            words.start(chunk_rows[chunk_group.end - 1].end)
                - words.start(chunk_rows[chunk_group.start].start)
        };
        let (lens, mut items): (Vec<_>, _) =
            (chunk_groups.iter().map(count_words).collect(), Vec::new());
        extend_partitioned(&mut items, &lens, |writers| {
            let tasks = chunk_groups.into_iter().zip(writers);
            workers.for_each_with(
                &mut Vec::new(),
                token_count,
                tasks,
                |_, ranks: &mut Ragged<u32>, (chunk_group, mut out)| {
                    for chunk_index in chunk_group {
                        ranks.clear();
                        token_ids.read_keys(chunk_index, ranks)?;
                        for row in ranks.rows() {
                            out.write(row, |rank| rank);
                            if !costs[chunk_index].continues {
                                out.push(word_count as u32);
                            }
                        }
                    }
                    Ok(())
                },
            )
        })?;
        words.items = items.into();
        Ok(Self {
            range,
            words,
            word_count,
            chunk_rows,
            first_terms: Vec::new(),
            ordinals: Vec::new(),
            prefix_terms: Vec::new(),
        })
    }

    /// Whether any document is long enough for a term.
    pub fn has_ngrams(&self) -> bool {
        let mut documents = self.words.items.split(|&word| word as usize == self.word_count);
        documents.any(|document| document.len() >= self.range.min)
    }

    /// Finds the terms. `word_strings` has the word of each rank.
    pub fn build_vocabulary(
        &mut self,
        word_strings: &Strings,
        costs: &[ChunkCost],
        options: VocabularyOptions,
        workers: &Workers,
    ) -> Result<TermCounts> {
        let token_count = self.words.items.len();
        let (occurrences, starts) = self.group_by_word(costs, workers)?;
        if options.needs_matrix {
            let NgramRange { min, max } = self.range;
            let levels = min.clamp(2, FIRST_CHAINED_SIZE)..max.min(FIRST_CHAINED_SIZE) + 1;
            self.ordinals = levels.map(|_| alloc::zeroed(token_count)).collect::<Result<_>>()?;
        }
        let context = SortContext {
            words: &self.words.items,
            word_strings,
            range: self.range,
            min_df: options.min_df.try_into().unwrap_or(u32::MAX),
            thread_count: workers.choose_thread_count(token_count),
            ordinals: self
                .ordinals
                .iter_mut()
                .map(|level| &*AtomicU32::from_mut_slice(level))
                .collect(),
        };

        let (mut tasks, mut first_word) = (Vec::new(), 0);
        for word in 1..self.word_count + 1 {
            if (starts[word] - starts[first_word]) as usize >= OCCURRENCES_PER_TASK
                || word == self.word_count
            {
                alloc::push(&mut tasks, (first_word..word, extend::TaskOutput::default()))?;
                first_word = word;
            }
        }
        // The most frequent words go first, so that the small tasks balance the load at the end.
        let mut by_size = alloc::collect(tasks.iter_mut())?;
        by_size
            .sort_unstable_by_key(|(words, _)| starts[words.start].wrapping_sub(starts[words.end]));
        let mut extenders: Vec<NgramExtender> = Vec::new();
        workers.for_each_with(
            &mut extenders,
            token_count,
            by_size.into_iter(),
            |worker, extender, (words, output)| {
                let groups = words
                    .clone()
                    .map(|w| (w, &occurrences[starts[w] as usize..starts[w + 1] as usize]));
                *output = extender.extend_words(&context, worker, groups)?;
                Ok(())
            },
        )?;
        drop(occurrences);
        workers.for_each(token_count, extenders.iter_mut(), |extender| {
            extender.finish(&context);
            Ok(())
        })?;

        if options.needs_matrix && self.range.max > FIRST_CHAINED_SIZE {
            self.prefix_terms =
                output::find_prefix_terms(&tasks, &extenders, self.range, FIRST_CHAINED_SIZE)?;
        }
        self.first_terms = alloc::collect((0..self.word_count + 1).map(|_| ABSENT))?;
        let (range, first_terms) = (self.range, &mut self.first_terms);
        output::write_ngram_terms(
            &tasks,
            &extenders,
            word_strings,
            range,
            options.needs_counts,
            first_terms,
            workers,
        )
    }

    /// A counting sort of the occurrences by word. Also returns the start offset of each word's
    /// group.
    fn group_by_word(
        &self,
        costs: &[ChunkCost],
        workers: &Workers,
    ) -> Result<(Vec<Occurrence>, Vec<u32>)> {
        let (words, end_marker) = (&*self.words.items, self.word_count);
        let work_per_thread =
            chunking::sum_work(costs).div_ceil(workers.choose_thread_count(words.len()));
        let partitions: Vec<_> = chunking::group_chunks(costs, work_per_thread)
            .map(|chunk_group| {
                self.chunk_rows[chunk_group.start].start..self.chunk_rows[chunk_group.end - 1].end
            })
            .collect();
        let counts: Vec<Vec<u32>> = workers.map(words.len(), partitions.iter(), |rows| {
            let mut counts = alloc::zeroed(end_marker + 1)?;
            let counters = &mut counts[..];
            try_for_each_prefetched(self.words.flat_items(rows.clone()), |word| {
                counters.get_mut(word as usize).map(|count| *count += 1)
            })
            .expect("every word has a count");
            counts.truncate(end_marker);
            Ok(counts)
        })?;
        sort_into_buckets(counts, end_marker, |writers| {
            workers.for_each(words.len(), partitions.into_iter().zip(writers), |(rows, mut out)| {
                let start = self.words.start(rows.start);
                // A document is identified by the position of its first word.
                let mut document = start;
                for position in start..self.words.start(rows.end) {
                    if let Some(&upcoming) = words.get(position + 2 * SHORT_PREFETCH_DISTANCE) {
                        out.prefetch(upcoming as usize);
                    }
                    let word = words[position] as usize;
                    if word == end_marker {
                        document = position + 1;
                        continue;
                    }
                    let occurrence = Occurrence {
                        position: position as u32,
                        document: document as u32 + 1,
                        next_word: words[position + 1],
                    };
                    out.push(word, occurrence);
                }
                Ok(())
            })
        })
    }

    /// Appends the rows of a chunk to `out`, as the indices of their terms, or as their `columns`.
    pub fn read_keys(
        &self,
        chunk_index: usize,
        columns: Option<&[u32]>,
        out: &mut Ragged<u32>,
    ) -> Result<()> {
        let (first_key, unigram_levels) = (out.items.len(), usize::from(self.range.min == 1));
        for row in self.chunk_rows[chunk_index].clone() {
            let positions = self.words.range(row);
            let (start, len) = (out.items.len(), positions.len());
            // The first terms are written last, and are retained only if unigrams are terms.
            let keys = out.items.spare_mut(len * (self.ordinals.len() + 1))?;
            let (keys, first_terms) = keys.split_at_mut(len * self.ordinals.len());
            gather_by_index(&self.first_terms, &self.words.items[positions.clone()], first_terms);
            for (keys, ordinals) in keys.chunks_mut(len.max(1)).zip(&self.ordinals) {
                prefetch_sequential(&ordinals[positions.clone()]);
                let pairs = first_terms.iter().zip(&ordinals[positions.clone()]);
                dispatch!(_ => {
                    for (key, (first_term, &ordinal)) in keys.iter_mut().zip(pairs) {
                        *key = if ordinal == 0 {
                            ABSENT
                        } else {
                            first_term.wrapping_add(ordinal - 1)
                        };
                    }
                });
            }
            out.items.set_len(start + len * (self.ordinals.len() + unigram_levels));
            if !self.prefix_terms.is_empty() {
                let last_level = start + len * (self.ordinals.len() - 1);
                for index in last_level..last_level + len {
                    let mut term = out.items[index];
                    while let Some(&prefix) = self.prefix_terms.get(term as usize)
                        && prefix != ABSENT
                    {
                        out.items.push(prefix)?;
                        term = prefix;
                    }
                }
            }
            out.end_row()?;
        }
        if let Some(columns) = columns {
            for key in &mut out.items[first_key..] {
                *key = columns.get(*key as usize).copied().unwrap_or(ABSENT);
            }
        }
        Ok(())
    }
}
