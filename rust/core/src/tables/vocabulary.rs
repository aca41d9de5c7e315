//! A fixed set of terms with their columns.

use std::sync::Arc;

use super::parallel_insert::insert_parallel;
use super::term_table::{Slot, TermTable};
use super::{TermLookup, check_term_count};
use crate::Result;
use crate::base::parallel::Workers;
use crate::base::ragged::Strings;
use crate::base::span::Span;

/// Up to this many terms, a sparser table is worth the memory.
const MAX_SPARSE_TERMS: usize = 1 << 17;

pub struct Vocabulary {
    table: TermTable,
    terms: Arc<Strings>,
}

impl Vocabulary {
    /// `terms` must be distinct. Without `columns`, the column of a term is its index.
    pub fn new(terms: Arc<Strings>, columns: Option<&[u32]>, workers: &Workers) -> Result<Self> {
        let term_count = terms.len();
        check_term_count(term_count)?;
        let mut table = TermTable::new(2 * term_count + 2 * term_count.min(MAX_SPARSE_TERMS) + 16)?;
        let TermTable { slots, seeds } = &mut table;
        let order =
            if term_count <= MAX_SPARSE_TERMS { argsort_by_length(&terms) } else { Vec::new() };
        let get_term_index =
            |position: usize| order.get(position).map_or(position, |&i| i as usize);
        let (len, make_key) = (slots.len(), |i| seeds.make_key(&terms.items, terms.range(i)));
        let try_insert = |slot: &mut Slot, position| {
            let (is_vacant, i) = (slot.is_vacant(), get_term_index(position));
            if is_vacant {
                *slot = make_key(i)
                    .to_slot(terms.start(i), columns.map_or(i as u32, |columns| columns[i]));
            }
            is_vacant
        };
        insert_parallel(
            slots,
            term_count,
            |position| make_key(get_term_index(position)).get_bucket_index(len),
            try_insert,
            workers,
        )?;
        Ok(Self { table, terms })
    }
}

/// Short terms tend to be frequent, so they are inserted first and need only one probe.
fn argsort_by_length(terms: &Strings) -> Vec<u32> {
    const LENGTH_CLASSES: usize = 16;
    let classes = || terms.ranges().map(|term| term.len().min(LENGTH_CLASSES - 1));
    let mut starts = [0; LENGTH_CLASSES + 1];
    classes().for_each(|class| starts[class + 1] += 1);
    (1..LENGTH_CLASSES).for_each(|class| starts[class] += starts[class - 1]);
    let mut order = vec![0; terms.len()];
    for (i, class) in (0..).zip(classes()) {
        order[starts[class]] = i;
        starts[class] += 1;
    }
    order
}

/// Maps each term to its column, or to [`ABSENT`].
impl TermLookup for &Vocabulary {
    fn lookup(&mut self, text: &[u8], spans: &[Span], columns: &mut [u32]) -> Result<()> {
        self.table.lookup(&self.terms.items, text, spans, columns)
    }
}
