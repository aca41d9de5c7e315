//! Sorts and deduplicates several lists of terms with a parallel sample sort.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::term_writer::write_terms;
use crate::base::alloc;
use crate::base::parallel::{Workers, split_evenly};
use crate::base::prefetch::{SHORT_PREFETCH_DISTANCE, prefetch};
use crate::base::ragged::Strings;
use crate::base::span::load_prefix;
use crate::tables::ABSENT;
use crate::{Error, Result};

const PREFIX_BYTES: usize = 11;
/// Terms with a common prefix of this length are compared in full.
const MAX_RADIX_BYTES: usize = 64;
/// The number of terms whose cache misses overlap.
const BATCH_LEN: usize = 128;
const SAMPLES_PER_PARTITION: usize = 256;
/// Partitions are small enough to sort in the cache, and to check for an interrupt between them.
const TERMS_PER_PARTITION: usize = 1 << 16;
const MAX_PARTITIONS: usize = 1 << 10;

/// From the most significant bits: [`PREFIX_BYTES`] bytes of a term; their number, plus one if the
/// term is longer; and its index in the concatenated lists. Most comparisons then need no access to
/// the terms.
type Entry = u128;

fn get_prefix(entry: Entry) -> u128 {
    entry >> 32
}

fn get_prefix_len(entry: Entry) -> usize {
    usize::from(get_prefix(entry) as u8)
}

fn get_index(entry: Entry) -> usize {
    entry as u32 as usize
}

struct TermLists<'a> {
    lists: &'a [&'a Strings],
    ends: Vec<usize>,
}

impl TermLists<'_> {
    #[inline]
    fn find_list(&self, index: usize) -> (&Strings, usize) {
        let list_index = self.ends.partition_point(|&end| end <= index);
        (self.lists[list_index], index + self.lists[list_index].len() - self.ends[list_index])
    }

    #[inline]
    fn locate_term(&self, index: usize) -> (&[u8], Range<usize>) {
        let (list, row) = self.find_list(index);
        (&list.items, list.range(row))
    }

    #[inline]
    fn get_term(&self, index: usize) -> &[u8] {
        let (text, range) = self.locate_term(index);
        &text[range]
    }

    /// Prefetches the terms of far sorted entries whose prefixes are truncated.
    #[inline(always)]
    fn prefetch_ties(&self, entries: &[Entry]) {
        let Some([near, .., far]) =
            entries.get(SHORT_PREFETCH_DISTANCE / 2..SHORT_PREFETCH_DISTANCE)
        else {
            return;
        };
        if get_prefix_len(*far) > PREFIX_BYTES {
            let (list, row) = self.find_list(get_index(*far));
            prefetch(&list.ends, row);
        }
        if get_prefix_len(*near) > PREFIX_BYTES {
            let (text, range) = self.locate_term(get_index(*near));
            prefetch(text, range.start + PREFIX_BYTES);
            prefetch(text, range.end);
        }
    }

    /// Returns the entry for the suffix of a term that starts at byte `depth`.
    #[inline]
    fn make_entry(&self, index: usize, depth: usize) -> Entry {
        let (text, range) = self.locate_term(index);
        let (start, len) = (range.start + depth, range.len() - depth);
        let prefix = load_prefix(text, start..start + len.min(PREFIX_BYTES));
        prefix | (len.min(PREFIX_BYTES + 1) as u128) << 32 | index as u128
    }
}

/// One contiguous range of the sorted result.
#[derive(Default)]
struct Partition {
    entries: Vec<Entry>,
    /// What to write for each entry.
    write_kinds: Vec<WriteKind>,
    term_count: usize,
    byte_count: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum WriteKind {
    /// The term equals the previous one.
    Duplicate,
    /// The entry holds the whole term.
    Prefix,
    Term,
}

impl Partition {
    #[inline(always)]
    fn push_term(&mut self, copy_count: usize, len: usize) {
        let first = if len <= PREFIX_BYTES { WriteKind::Prefix } else { WriteKind::Term };
        self.write_kinds.extend(
            (0..copy_count).map(|index| if index == 0 { first } else { WriteKind::Duplicate }),
        );
        (self.term_count, self.byte_count) = (self.term_count + 1, self.byte_count + len);
    }
}

/// Returns the distinct terms in ascending order, and the rank of each term of the concatenated
/// lists.
pub fn sort_unique_terms(lists: &[&Strings], workers: &Workers) -> Result<(Strings, Vec<u32>)> {
    sort_selected_terms(lists, None, workers)
}

/// [`sort_unique_terms`] for the terms at the `selected` indices of the concatenated lists. The
/// others have the rank [`ABSENT`].
pub fn sort_selected_terms(
    lists: &[&Strings],
    selected: Option<&[u32]>,
    workers: &Workers,
) -> Result<(Strings, Vec<u32>)> {
    let ends: Vec<usize> = (lists.iter())
        .scan(0, |end, list| {
            *end += list.len();
            Some(*end)
        })
        .collect();
    let total_count = ends.last().copied().unwrap_or(0);
    u32::try_from(total_count)
        .map_err(|_| Error::TooManyTerms { count: total_count, limit: u32::MAX as usize })?;
    let (lists, selected_count) =
        (TermLists { lists, ends }, selected.map_or(total_count, <[_]>::len));
    let make_entry =
        |i: usize| lists.make_entry(selected.map_or(i, |selected| selected[i] as usize), 0);
    // Sorting a term is several times the work of reading one.
    let work = 4 * selected_count;
    let thread_count = workers.choose_thread_count(work);

    let partition_count = (selected_count / TERMS_PER_PARTITION)
        .clamp(1, MAX_PARTITIONS)
        .next_multiple_of(thread_count);
    let splitters = choose_splitters(make_entry, selected_count, partition_count);
    let buckets_by_thread: Vec<Vec<Vec<Entry>>> =
        workers.map(work, split_evenly(selected_count, thread_count), |range| {
            let mut buckets = vec![Vec::new(); partition_count];
            for bucket in &mut buckets {
                alloc::reserve(bucket, range.len() / partition_count * 9 / 8)?;
            }
            for entry in range.map(make_entry) {
                let partition =
                    splitters.partition_point(|&splitter| splitter <= get_prefix(entry));
                alloc::push(&mut buckets[partition], entry)?;
            }
            Ok(buckets)
        })?;
    let partitions = workers.map(work, 0..partition_count, |i| {
        let mut entries = Vec::new();
        alloc::reserve(
            &mut entries,
            buckets_by_thread.iter().map(|buckets| buckets[i].len()).sum(),
        )?;
        buckets_by_thread.iter().for_each(|buckets| entries.extend_from_slice(&buckets[i]));
        sort_partition(&lists, entries)
    })?;
    drop(buckets_by_thread);
    let mut ranks = alloc::zeroed(total_count)?;
    if selected.is_some() {
        ranks.fill(ABSENT);
    }
    Ok((
        write_partitions(
            &lists,
            &partitions,
            AtomicU32::from_mut_slice(&mut ranks),
            work,
            workers,
        )?,
        ranks,
    ))
}

/// Returns prefixes that split the terms into `partition_count` partitions of similar size.
fn choose_splitters(
    make_entry: impl Fn(usize) -> Entry,
    selected_count: usize,
    partition_count: usize,
) -> Vec<u128> {
    let sample_count =
        if partition_count > 1 { partition_count * SAMPLES_PER_PARTITION } else { 0 };
    let mut sample: Vec<_> = split_evenly(selected_count, sample_count)
        .map(|range| get_prefix(make_entry(range.start)))
        .collect();
    sample.sort_unstable();
    sample.into_iter().step_by(SAMPLES_PER_PARTITION).skip(1).collect()
}

fn sort_partition(lists: &TermLists, mut entries: Vec<Entry>) -> Result<Partition> {
    let mut partition = Partition::default();
    alloc::reserve(&mut partition.write_kinds, entries.len())?;
    sort_suffixes(lists, &mut entries, 0, &mut partition);
    Ok(Partition { entries, ..partition })
}

/// Sorts the entries of terms whose first `depth` bytes are equal, and records them in `partition`.
fn sort_suffixes(
    lists: &TermLists,
    entries: &mut [Entry],
    depth: usize,
    partition: &mut Partition,
) {
    entries.sort_unstable();
    let mut rest = entries;
    while let Some(&first) = rest.first() {
        let count =
            rest.iter().take_while(|&&entry| get_prefix(entry) == get_prefix(first)).count();
        if depth == 0 {
            (0..count).for_each(|index| lists.prefetch_ties(&rest[index..]));
        }
        let tied = rest.split_off_mut(..count).expect("count is at most rest.len()");
        let get_term = |entry: &Entry| lists.get_term(get_index(*entry));
        if get_prefix_len(tied[0]) <= PREFIX_BYTES {
            partition.push_term(tied.len(), depth + get_prefix_len(tied[0]));
        } else if tied.len() > 2 && depth < MAX_RADIX_BYTES {
            tied.iter_mut().for_each(|entry| {
                *entry = lists.make_entry(get_index(*entry), depth + PREFIX_BYTES)
            });
            sort_suffixes(lists, tied, depth + PREFIX_BYTES, partition);
        } else {
            tied.sort_unstable_by_key(get_term);
            for duplicates in tied.chunk_by(|a, b| get_term(a) == get_term(b)) {
                partition.push_term(duplicates.len(), get_term(&duplicates[0]).len());
            }
        }
    }
}

fn write_partitions(
    lists: &TermLists,
    partitions: &[Partition],
    ranks: &[AtomicU32],
    work: usize,
    workers: &Workers,
) -> Result<Strings> {
    let sizes: Vec<_> =
        partitions.iter().map(|partition| (partition.term_count, partition.byte_count)).collect();
    write_terms(&sizes, |writers| {
        workers.for_each(work, writers.into_iter().zip(partitions), |(mut out, partition)| {
            let mut long_terms = [(&[][..], 0, 0); BATCH_LEN];
            for (entries, write_kinds) in
                partition.entries.chunks(BATCH_LEN).zip(partition.write_kinds.chunks(BATCH_LEN))
            {
                let mut count = 0;
                for (&entry, &write_kind) in entries.iter().zip(write_kinds) {
                    prefetch(ranks, get_index(entry));
                    if write_kind == WriteKind::Term {
                        let (text, range) = lists.locate_term(get_index(entry));
                        prefetch(text, range.start);
                        (long_terms[count], count) = ((text, range.start, range.end), count + 1);
                    }
                }
                let mut long_terms = long_terms.iter();
                for (&entry, &write_kind) in entries.iter().zip(write_kinds) {
                    if write_kind == WriteKind::Term {
                        let &(text, start, end) =
                            long_terms.next().expect("each long term was located");
                        out.append(text, start..end);
                        out.end_term();
                    } else if write_kind == WriteKind::Prefix {
                        out.append(&entry.to_be_bytes(), 0..get_prefix_len(entry));
                        out.end_term();
                    }
                    ranks[get_index(entry)].store(out.next_term_index() as u32 - 1, Relaxed);
                }
            }
            Ok(())
        })
    })
}
