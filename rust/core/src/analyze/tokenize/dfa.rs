//! A DFA that is stepped directly, because a call of the regex search costs more than matching a
//! word.

use std::ops::Range;

use regex_automata::dfa::{Automaton, StartKind};
use regex_automata::util::primitives::StateID;
use regex_automata::util::start;
use regex_automata::{Anchored, MatchKind};

use super::transitions::{DEAD_STATE, SourceDfa, State, TransitionTable};

/// Trying each start offset is fast on words, but quadratic on long partial matches. After a failed
/// match longer than this, the general search continues.
const MAX_FAILED_MATCH_LEN: usize = 64;

/// Finds one match at a time, in a text that ends with `END_OF_TEXT`.
pub struct Dfa {
    pub(super) table: TransitionTable,
    /// The start state after each symbol, and last at the start of the text.
    pub(super) starts: [State; 257],
    may_start: [bool; 256],
}

impl Dfa {
    /// `step` is [`SourceDfa::step`], or several such steps for each of `symbols`.
    pub fn new(
        pattern: &str,
        symbols: &[u8],
        step: impl Fn(&SourceDfa, StateID, u8) -> (Option<StateID>, u8),
    ) -> Option<Self> {
        let kinds = (StartKind::Anchored, MatchKind::LeftmostFirst);
        let source = SourceDfa::new(&[pattern], kinds, false)?;
        let get_start = |previous: usize| {
            let config = start::Config::new().anchored(Anchored::Yes);
            source.0.start_state(&config.look_behind(previous.try_into().ok())).ok()
        };
        let starts: Vec<_> = (0..257).map(get_start).collect::<Option<_>>()?;
        let (table, starts) =
            TransitionTable::new(&starts, symbols, |state, symbol| step(&source, state, symbol))?;
        let may_start = std::array::from_fn(|symbol| {
            starts.iter().any(|&start| table.get_next_state(start, symbol as u8) != DEAD_STATE)
        });
        Some(Self { table, starts: starts.try_into().ok()?, may_start })
    }

    /// Returns true if a match ends before the symbol that led to `state`.
    #[inline(always)]
    pub fn is_match(&self, state: State) -> bool {
        self.table.get_output(state) != 0
    }

    pub fn may_match_empty(&self) -> bool {
        let matches_before =
            |start, symbol| self.is_match(self.table.get_next_state(start, symbol));
        self.starts.iter().any(|&start| (0..=u8::MAX).any(|symbol| matches_before(start, symbol)))
    }

    /// Returns the first match from `search_start` on, or as an error the offset at which the
    /// general search must continue.
    #[inline]
    pub fn find(&self, text: &[u8], search_start: usize) -> Result<Option<Range<usize>>, usize> {
        for start in search_start..text.len() {
            if !self.may_start[usize::from(text[start])] {
                continue;
            }
            let mut state = self.starts[start.checked_sub(1).map_or(256, |i| text[i].into())];
            let (mut offset, mut end) = (start, usize::MAX);
            while offset < text.len() && state != DEAD_STATE {
                state = self.table.get_next_state(state, text[offset]);
                end = std::hint::select_unpredictable(self.is_match(state), offset, end);
                offset += 1;
            }
            if end != usize::MAX {
                return Ok(Some(start..end));
            } else if offset - start > MAX_FAILED_MATCH_LEN {
                return Err(start + 1);
            }
        }
        Ok(None)
    }
}
