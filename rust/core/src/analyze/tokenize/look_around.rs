//! Look-around without backtracking.
//!
//! One pass in each direction finds the assertions that hold at each position of a text. Each symbol
//! is then combined with those bits, so the pattern itself is an ordinary DFA over combined symbols.
//!
//! To derive that DFA, the pattern is written for a text in which copies of a marker, which stands
//! for the bits, precede each symbol. An assertion consumes one marker, and a class skips the rest.

use regex_automata::MatchKind;
use regex_automata::dfa::{Automaton, StartKind};
use regex_automata::util::start;

use super::dfa::Dfa;
use super::pattern::{PatternFragment, format_class, format_fragments};
use super::transitions::{END_OF_TEXT, SourceDfa, TransitionTable};
use crate::Result;
use crate::base::buffer::Buffer;

/// The assertions of a pattern. Each has one bit, and those that look behind have the lowest.
pub struct LookAround {
    behind: Box<Scanner>,
    ahead: Box<Scanner>,
    /// The combined symbol of each symbol where no assertion holds.
    combined_symbols: [u8; 256],
}

/// A DFA whose states tell which assertions hold before the symbol that was read last.
#[derive(bytemuck::Zeroable)]
struct Scanner {
    /// Indexed by symbol first, so that the dependency chain has only one load per step.
    next_states: [[u8; 256]; 256],
    bits: [u8; 256],
    start: u8,
}

impl LookAround {
    /// Also returns the DFA of `fragments` over combined symbols. `members` has the symbols of each
    /// class. `None` if there are too many combined symbols or states.
    pub fn new(
        fragments: &[PatternFragment],
        [behind, ahead]: [&[Vec<PatternFragment>]; 2],
        members: &[Vec<u8>],
        symbols: &[u8],
    ) -> Option<(Self, Dfa)> {
        let bit_count = behind.len() + ahead.len();
        let marker_count = 1usize.checked_shl(bit_count as u32)?;
        let combined_count = u8::try_from(marker_count.checked_mul(symbols.len())? - 1).ok()?;
        let markers: Vec<_> =
            (0..END_OF_TEXT).filter(|byte| !symbols.contains(byte)).take(marker_count).collect();
        let any_marker = format_class(&markers);
        let (mut pattern, mut assertion_count) = (String::new(), 0);
        for fragment in fragments {
            pattern += &match *fragment {
                PatternFragment::Syntax(ref text) => text.clone(),
                PatternFragment::Class(i) => format!("{any_marker}*{}", format_class(&members[i])),
                PatternFragment::Assertion { index, looks_ahead, is_negated } => {
                    assertion_count += 1;
                    let bit = 1 << (index + usize::from(looks_ahead) * behind.len());
                    let accepted = (0..marker_count).filter(|bits| (bits & bit == 0) == is_negated);
                    format_class(&Vec::from_iter(accepted.map(|bits| markers[bits])))
                }
            };
        }
        // No repeat is empty, so a match passes an assertion at most twice at one position.
        let dfa =
            Dfa::new(&pattern, &Vec::from_iter(0..=combined_count), |source, start, combined| {
                let combined = usize::from(combined);
                let markers =
                    std::iter::repeat_n(markers[combined % marker_count], 2 * assertion_count);
                markers.chain([symbols[combined / marker_count]]).fold(
                    (Some(start), 0),
                    |previous, symbol| {
                        let (next, output) =
                            previous.0.map_or((None, 0), |state| source.step(state, symbol));
                        (next, previous.1 | output)
                    },
                )
            })?;
        let mut combined_symbols = [0; 256];
        for (index, &symbol) in symbols.iter().enumerate() {
            combined_symbols[usize::from(symbol)] = (index * marker_count) as u8;
        }
        let look_around = Self {
            behind: Scanner::new(behind, (false, 0), members, symbols)?,
            ahead: Scanner::new(ahead, (true, behind.len()), members, symbols)?,
            combined_symbols,
        };
        Some((look_around, dfa))
    }

    /// Replaces each symbol of a text that ends with [`END_OF_TEXT`] by its combined symbol.
    pub fn combine_symbols(&self, text: &mut [u8], scratch: &mut Buffer<u8>) -> Result<()> {
        let len = text.len();
        let (behind_states, ahead_states) = scratch.storage_mut(2 * len)?.split_at_mut(len);
        let (behind, ahead) = (&*self.behind, &*self.ahead);
        let (mut behind_state, mut ahead_state) = (behind.start, ahead.start);
        // The two directions are independent chains of loads, which overlap in one loop.
        let forward = text[..len - 1].iter().zip(&mut behind_states[..len - 1]);
        let backward = text[..len - 1].iter().rev().zip(ahead_states[1..].iter_mut().rev());
        for ((&symbol, before), (&reverse_symbol, after)) in forward.zip(backward) {
            behind_state = behind.step(behind_state, symbol);
            ahead_state = ahead.step(ahead_state, reverse_symbol);
            (*before, *after) = (behind_state, ahead_state);
        }
        behind_states[len - 1] = behind.step(behind_state, END_OF_TEXT);
        ahead_states[0] = ahead.step(ahead_state, END_OF_TEXT);
        for ((symbol, &before), &after) in text.iter_mut().zip(&*behind_states).zip(&*ahead_states)
        {
            let bits = behind.bits[usize::from(before)] | ahead.bits[usize::from(after)];
            *symbol = self.combined_symbols[usize::from(*symbol)] | bits;
        }
        Ok(())
    }
}

impl Scanner {
    /// The first of `assertions` has the bit `first_bit`. `None` if there are too many states.
    fn new(
        assertions: &[Vec<PatternFragment>],
        (is_reverse, first_bit): (bool, usize),
        members: &[Vec<u8>],
        symbols: &[u8],
    ) -> Option<Box<Self>> {
        let patterns: Vec<_> =
            assertions.iter().map(|body| format_fragments(body, members)).collect();
        let patterns: Vec<_> = patterns.iter().map(String::as_str).collect();
        let source =
            SourceDfa::new(&patterns, (StartKind::Unanchored, MatchKind::All), is_reverse)?;
        let start = source.0.start_state(&start::Config::new()).ok()?;
        let (table, starts) =
            TransitionTable::new(&[start], symbols, |state, symbol| source.step(state, symbol))?;
        let mut scanner = bytemuck::zeroed_box::<Self>();
        scanner.start = starts[0] as u8;
        for state in 0..=u8::try_from(table.state_count() - 1).ok()? {
            scanner.bits[usize::from(state)] = table.get_output(state.into()) << first_bit;
            for &symbol in symbols {
                scanner.next_states[usize::from(symbol)][usize::from(state)] =
                    table.get_next_state(state.into(), symbol) as u8;
            }
        }
        Some(scanner)
    }

    #[inline(always)]
    fn step(&self, state: u8, symbol: u8) -> u8 {
        self.next_states[usize::from(symbol)][usize::from(state)]
    }
}
