//! A DFA as a plain transition table over a pattern's symbols.

use std::collections::HashMap;

use regex_automata::MatchKind;
use regex_automata::dfa::{Automaton, StartKind, dense};
use regex_automata::nfa::thompson;
use regex_automata::util::primitives::StateID;
use regex_automata::util::syntax;

/// The symbol that follows the last character of every text.
pub const END_OF_TEXT: u8 = u8::MAX;
const MAX_DFA_BYTES: usize = 1 << 20;
const MAX_STATES: usize = 2048;

pub type State = u16;
/// It has no output, and no transition leaves it.
pub const DEAD_STATE: State = 0;

pub fn get_syntax() -> syntax::Config {
    syntax::Config::new().unicode(false).utf8(false)
}

/// The automaton that `regex_automata` builds, from which a [`TransitionTable`] is derived.
pub struct SourceDfa(pub dense::DFA<Vec<u32>>);

impl SourceDfa {
    /// Returns `None` if the automaton is too large.
    pub fn new(
        patterns: &[&str],
        (start_kind, match_kind): (StartKind, MatchKind),
        is_reverse: bool,
    ) -> Option<Self> {
        let config = dense::Config::new()
            .start_kind(start_kind)
            .match_kind(match_kind)
            .accelerate(false)
            .dfa_size_limit(Some(MAX_DFA_BYTES))
            .determinize_size_limit(Some(MAX_DFA_BYTES));
        let nfa = thompson::Config::new().utf8(false).reverse(is_reverse);
        let mut builder = dense::Builder::new();
        builder.configure(config).syntax(get_syntax()).thompson(nfa);
        builder.build_many(patterns).ok().map(Self)
    }

    /// Returns the next state, and a bit for each pattern with a match that ends before `symbol`.
    pub fn step(&self, state: StateID, symbol: u8) -> (Option<StateID>, u8) {
        let dfa = &self.0;
        let next = match symbol {
            END_OF_TEXT => dfa.next_eoi_state(state),
            _ => dfa.next_state(state, symbol),
        };
        let match_count = if dfa.is_match_state(next) { dfa.match_len(next) } else { 0 };
        let bits = (0..match_count).map(|i| 1 << dfa.match_pattern(next, i).as_usize()).sum();
        ((symbol != END_OF_TEXT && !dfa.is_dead_state(next)).then_some(next), bits)
    }
}

pub struct TransitionTable {
    next_states: Vec<[State; 256]>,
    outputs: Vec<u8>,
}

impl TransitionTable {
    /// Tabulates `step` on `symbols`, and returns the state of each of `starts` too. `step` returns
    /// the next state, unless that is dead, and an output. `None` if there are too many states.
    pub fn new(
        starts: &[StateID],
        symbols: &[u8],
        step: impl Fn(StateID, u8) -> (Option<StateID>, u8),
    ) -> Option<(Self, Vec<State>)> {
        let (mut states, mut indices) = (Vec::new(), HashMap::new());
        let mut intern = |states: &mut Vec<_>, state: (Option<StateID>, u8)| {
            *indices.entry(state).or_insert_with(|| {
                states.push(state);
                (states.len() - 1) as State
            })
        };
        intern(&mut states, (None, 0));
        let starts = starts.iter().map(|&start| intern(&mut states, (Some(start), 0))).collect();
        let mut next_states = Vec::new();
        while let Some(&(source, _)) = states.get(next_states.len()) {
            if states.len() > MAX_STATES {
                return None;
            }
            let mut row = [DEAD_STATE; 256];
            if let Some(source) = source {
                for &symbol in symbols {
                    row[usize::from(symbol)] = intern(&mut states, step(source, symbol));
                }
            }
            next_states.push(row);
        }
        let outputs = states.into_iter().map(|(_, output)| output).collect();
        Some((Self { next_states, outputs }, starts))
    }

    pub fn state_count(&self) -> usize {
        self.outputs.len()
    }

    #[inline(always)]
    pub fn get_next_state(&self, state: State, symbol: u8) -> State {
        self.next_states[usize::from(state)][usize::from(symbol)]
    }

    /// Returns the output of the step that led to `state`.
    #[inline(always)]
    pub fn get_output(&self, state: State) -> u8 {
        self.outputs[usize::from(state)]
    }

    /// Returns true if some symbol leads from `state` to another state than the dead one.
    pub fn is_live(&self, state: State) -> bool {
        self.next_states[usize::from(state)] != [DEAD_STATE; 256]
    }
}
