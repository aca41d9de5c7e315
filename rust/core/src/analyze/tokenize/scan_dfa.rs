//! A DFA that finds consecutive matches of a pattern in one pass.

use super::dfa::Dfa;
use super::transitions;
use crate::Result;
use crate::base::buffer::Buffer;
use crate::base::span::Span;

const MAX_STATES: usize = 255;

/// Continues from one match directly into the next, so that the end of a word is not a mispredicted
/// branch. It stops where a search would have to backtrack.
pub struct ScanDfa {
    /// Indexed by symbol first, so that the dependency chain has only one load per step.
    transitions: Box<[Transitions; 256]>,
    /// The state between matches after each symbol, and last at the start of the text.
    idle_states: [u8; 257],
}

/// For one symbol: the next state after each state, and the flags below.
#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Transitions {
    next_states: [u8; 256],
    flags: [u8; 256],
}

const ENDS_MATCH: u8 = 1;
const STARTS_MATCH: u8 = 2;
const NEEDS_BACKTRACKING: u8 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
struct PartialMatch {
    state: transitions::State,
    /// Whether it has passed the end of a shorter match, or an offset where another could start.
    may_backtrack: bool,
}

/// The current partial match, and the automaton's start state for a new one.
type State = (Option<PartialMatch>, transitions::State);

impl ScanDfa {
    /// Returns `None` if the pattern may match the empty text, or has too many states.
    pub fn new(dfa: &Dfa) -> Option<Self> {
        if dfa.may_match_empty() {
            return None;
        }
        let Dfa { table, starts, .. } = dfa;
        let intern_state = |states: &mut Vec<State>, state: State| {
            let id = states.iter().position(|&existing| existing == state).unwrap_or(states.len());
            states.extend((id == states.len()).then_some(state));
            id as u8
        };
        let (mut states, mut transitions) =
            (Vec::new(), bytemuck::zeroed_box::<[Transitions; 256]>());
        let idle_states = starts.map(|start| intern_state(&mut states, (None, start)));
        for state_index in 0.. {
            let Some(&(partial_match, start)) = states.get(state_index) else { break };
            if states.len() > MAX_STATES {
                return None;
            }
            for (symbol, transitions) in (0..=u8::MAX).zip(transitions.iter_mut()) {
                let restart_state =
                    Some(table.get_next_state(start, symbol)).filter(|&next| table.is_live(next));
                let new_match =
                    restart_state.map(|state| PartialMatch { state, may_backtrack: false });
                let (next, flags) = match partial_match {
                    None => (new_match, STARTS_MATCH),
                    Some(PartialMatch { state, may_backtrack }) => {
                        match table.get_next_state(state, symbol) {
                            state if table.is_live(state) => {
                                let has_alternative =
                                    restart_state.is_some() || dfa.is_match(state);
                                (
                                    Some(PartialMatch {
                                        state,
                                        may_backtrack: may_backtrack || has_alternative,
                                    }),
                                    0,
                                )
                            }
                            state if dfa.is_match(state) => (new_match, ENDS_MATCH | STARTS_MATCH),
                            _ if may_backtrack => (None, NEEDS_BACKTRACKING),
                            _ => (new_match, STARTS_MATCH),
                        }
                    }
                };
                transitions.next_states[state_index] =
                    intern_state(&mut states, (next, starts[usize::from(symbol)]));
                transitions.flags[state_index] = flags;
            }
        }
        Some(Self { transitions, idle_states })
    }

    /// Appends the matches from `search_start` on, and returns the offset at which another search
    /// must continue.
    #[inline]
    pub fn run(
        &self,
        text: &[u8],
        search_start: usize,
        matches: &mut Buffer<Span>,
    ) -> Result<usize> {
        const BLOCK_LEN: usize = 256;
        let mut state =
            self.idle_states[search_start.checked_sub(1).map_or(256, |i| text[i].into())];
        let mut start = search_start;
        for (block_start, block) in
            (search_start..).step_by(BLOCK_LEN).zip(text[search_start..].chunks(BLOCK_LEN))
        {
            let (output, mut count) = (matches.spare_mut(BLOCK_LEN)?, 0);
            for (offset, &symbol) in (block_start..).zip(block) {
                let transitions = &self.transitions[usize::from(symbol)];
                let flags = transitions.flags[usize::from(state)];
                state = transitions.next_states[usize::from(state)];
                if flags & NEEDS_BACKTRACKING != 0 {
                    matches.advance(count);
                    return Ok(start);
                }
                output[count] = Span::new(start, offset);
                count += usize::from(flags & ENDS_MATCH);
                start = std::hint::select_unpredictable(flags & STARTS_MATCH != 0, offset, start);
            }
            matches.advance(count);
        }
        Ok(start)
    }
}
