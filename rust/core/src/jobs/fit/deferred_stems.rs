//! Stems the distinct tokens of all threads after the corpus is read.
//!
//! The threads have most of their tokens in common, and would otherwise each stem them.

use crate::Result;
use crate::analyze::filters::{self, TokenFilters};
use crate::base::alloc;
use crate::base::parallel::{Workers, split_evenly};
use crate::base::ragged::Strings;
use crate::tables::TermLookup;
use crate::tables::sort_terms::sort_selected_terms;

/// The work of stemming a token, relative to that of reading one.
const WORK_PER_STEM: usize = 32;
const TOKENS_PER_TASK: usize = 2048;

/// Returns the distinct stems in ascending order, and the rank of the stem of each token of the
/// concatenated `scratches`. A token that is removed has the rank `ABSENT`.
pub fn sort_stems(
    scratches: Vec<filters::Scratch>,
    filters: &TokenFilters,
    workers: &Workers,
) -> Result<(Strings, Vec<u32>)> {
    let mut token_lists = scratches.into_iter().map(filters::Scratch::into_tokens);
    let Some((mut merged, flags)) = token_lists.next() else { return Ok(Default::default()) };
    let mut is_retained = alloc::collect(flags)?;
    let mut token_ids = alloc::collect(0..is_retained.len() as u32)?;
    for (interner, flags) in token_lists {
        let ids = merged.lookup_all(&mut interner.into_terms())?;
        let new_ids = is_retained.len()..merged.terms().len();
        alloc::extend(&mut is_retained, new_ids.map(|_| false))?;
        ids.iter().zip(flags).for_each(|(&id, flag)| is_retained[id as usize] |= flag);
        alloc::extend(&mut token_ids, ids.into_iter())?;
    }
    let tokens = merged.into_terms();
    let tasks = split_evenly(tokens.len(), tokens.len().div_ceil(TOKENS_PER_TASK));
    let stems = workers.map(WORK_PER_STEM * tokens.len(), tasks, |ids| {
        filters.rewrite_tokens(tokens.copy_rows(ids, |id| !is_retained[id])?)
    })?;

    let mut retained_ids = Vec::new();
    (0..)
        .zip(stems.iter().flat_map(Strings::ranges))
        .filter(|(_, stem)| !stem.is_empty())
        .try_for_each(|(id, _)| alloc::push(&mut retained_ids, id))?;
    let (terms, ranks) =
        sort_selected_terms(&Vec::from_iter(&stems), Some(&retained_ids), workers)?;
    token_ids.iter_mut().for_each(|id| *id = ranks[*id as usize]);
    Ok((terms, token_ids))
}
