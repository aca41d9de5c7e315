//! Removes the tokens of stop phrases, which is the only filter that runs at each occurrence.

use super::{Scratch, TokenFilters};
use crate::Result;
use crate::base::alloc;
use crate::base::ragged::{Ragged, Strings};
use crate::base::span::Span;
use crate::tables::TermLookup;

impl TokenFilters {
    /// Gives each token of a stop phrase in rows `first_row..` the ID of the empty token. `ids` has
    /// the interned ID of each of `spans`.
    pub(super) fn remove_phrases(
        &self,
        (text, spans, first_row): (Option<&[u8]>, &Ragged<Span>, usize),
        ids: &mut [u32],
        scratch: &mut Scratch,
    ) -> Result<()> {
        let Some(stop_words) = self.stop_words.as_ref().filter(|words| words.has_phrases()) else {
            return Ok(());
        };
        let mut empty_token = Strings::default();
        empty_token.end_row()?;
        let empty_id = scratch.interner.lookup_all(&mut empty_token)?[0];
        self.filter_new_tokens(scratch)?;
        let Scratch { word_ids, is_phrase_word, retained_phrase_words, .. } = scratch;
        let (is_phrase_word, word_ids) = (&**is_phrase_word, &**word_ids);
        let (mut matches, mut interrupt_counter) = Default::default();
        let mut candidates = Vec::new();
        retained_phrase_words.clear();
        for range in spans.ranges().skip(first_row) {
            let (row, ids) = ((text, &spans.items[range.clone()]), &mut ids[range]);
            let get_word_id = |i: usize| word_ids[ids[i] as usize];
            let mut start = 0;
            while let Some(offset) = find_flagged(&ids[start..], is_phrase_word) {
                let (index, counter) = (start + offset, &mut interrupt_counter);
                alloc::push(&mut candidates, index)?;
                stop_words.find_phrases(row, index, get_word_id, counter, &mut matches)?;
                start = index + 1;
            }
            matches.drain(..).for_each(|tokens| ids[tokens].fill(empty_id));
            let mut retained = candidates.drain(..).map(|i| ids[i]).filter(|&id| id != empty_id);
            retained.try_for_each(|id| retained_phrase_words.push(id))?;
        }
        Ok(())
    }
}

/// Returns the index of the first of `ids` whose flag is set. Few are, so a block has one branch.
#[inline(never)]
fn find_flagged(ids: &[u32], flags: &[bool]) -> Option<usize> {
    const BLOCK_LEN: usize = 8;
    let is_flagged = |&id: &u32| flags[id as usize];
    let is_clear =
        |block: &&[u32; BLOCK_LEN]| !block.iter().fold(false, |any, id| any | is_flagged(id));
    let start = BLOCK_LEN * ids.as_chunks().0.iter().take_while(is_clear).count();
    Some(start + ids[start..].iter().position(is_flagged)?)
}
