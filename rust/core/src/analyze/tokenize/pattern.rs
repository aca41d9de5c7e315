//! Tokens from a regular expression, with the caller's definition of every character class.
//!
//! Characters that no class of the pattern distinguishes map to the same one-byte symbol, and the
//! pattern runs on the symbols. Word characters map to ASCII word bytes, so the engine's cheap
//! ASCII `\b` is exact in every script.

use std::collections::HashMap;
use std::ops::Range;

use regex_automata::util::primitives::NonMaxUsize;
use regex_automata::{Anchored, Input, meta};

use super::dfa::Dfa;
use super::look_around::LookAround;
use super::scan_dfa::ScanDfa;
use super::transitions::{END_OF_TEXT, SourceDfa, get_syntax};
use crate::analyze::utf8;
use crate::base::buffer::Buffer;
use crate::base::parallel::InterruptCounter;
use crate::base::span::Span;
use crate::simd::dispatch;
use crate::{Result, simd};

const CODE_POINT_COUNT: u32 = char::MAX as u32 + 1;
const NEWLINE: u8 = b'\n';

/// Sorted ranges of code points.
pub type Class = Vec<Range<u32>>;

pub enum PatternFragment {
    /// Structure, in the syntax of the `regex` crate.
    Syntax(String),
    /// One character of the class with this index.
    Class(usize),
    /// Requires a match of [`PatternSpec::look_aheads`] or [`PatternSpec::look_behinds`], or none.
    Assertion { index: usize, looks_ahead: bool, is_negated: bool },
}

/// Which part of a match is the token.
#[derive(Debug, Clone, Copy)]
pub enum Capture {
    /// All but this many characters at the start and at the end.
    Trimmed(usize, usize),
    /// The first group, or the empty string if it did not participate.
    Group,
}

pub struct PatternSpec {
    /// If this can match the empty string, it must prefer any longer match at the same offset.
    pub fragments: Vec<PatternFragment>,
    pub classes: Vec<Class>,
    /// The patterns of the assertions, which contain none themselves. If there are any, then
    /// `fragments` has no other anchor or boundary, and `capture` is [`Capture::Trimmed`].
    pub look_behinds: Vec<Vec<PatternFragment>>,
    pub look_aheads: Vec<Vec<PatternFragment>>,
    /// The characters that `\b` takes as word characters.
    pub word: Class,
    /// Whether `(?m:$)` should see only a newline that ends the text.
    pub final_newline_only: bool,
    /// Whether the pattern has an anchor or look-around, or can match the empty string.
    pub depends_on_text_bounds: bool,
    pub capture: Capture,
}

pub struct Pattern {
    symbols: Vec<u8>,
    ascii_in_use: [bool; 128],
    depends_on_text_bounds: bool,
    capture: Capture,
    /// `None` if the pattern has look-around.
    regex: Option<meta::Regex>,
    look_around: Option<LookAround>,
    /// `None` if it would exceed its size limit.
    dfa: Option<Dfa>,
    scan_dfa: Option<ScanDfa>,
}

#[derive(Default)]
pub(super) struct Scratch {
    symbols: Buffer<u8>,
    /// The byte offset of each character, for text that is not ASCII.
    offsets: Buffer<u32>,
    code_points: Buffer<u32>,
    assertion_bits: Buffer<u8>,
    cache: Option<Box<meta::Cache>>,
    interrupt_counter: InterruptCounter<{ 1 << 24 }>,
}

impl Pattern {
    /// Returns `None` if the pattern is too large, or has too many equivalence classes of
    /// characters.
    pub fn new(spec: &PatternSpec) -> Option<Self> {
        let Alphabet { symbols, members, distinct_symbols } = assign_symbols(spec)?;
        let assertions = [&*spec.look_behinds, &*spec.look_aheads];
        let (regex, look_around, dfa) = if assertions.iter().all(|patterns| patterns.is_empty()) {
            let source = format_fragments(&spec.fragments, &members);
            let config = meta::Config::new().utf8_empty(false);
            let regex = meta::Builder::new().syntax(get_syntax()).configure(config).build(&source);
            (Some(regex.ok()?), None, Dfa::new(&source, &distinct_symbols, SourceDfa::step))
        } else {
            let (look_around, dfa) =
                LookAround::new(&spec.fragments, assertions, &members, &distinct_symbols)?;
            (None, Some(look_around), Some(dfa))
        };
        let is_consumed = |symbol: u8| {
            let has_symbol = |fragment: &PatternFragment| matches!(fragment, PatternFragment::Class(i) if members[*i].contains(&symbol));
            spec.fragments.iter().any(has_symbol)
        };
        Some(Self {
            ascii_in_use: std::array::from_fn(|i| is_consumed(symbols[i])),
            symbols,
            depends_on_text_bounds: spec.depends_on_text_bounds,
            capture: spec.capture,
            regex,
            look_around,
            scan_dfa: dfa.as_ref().and_then(ScanDfa::new),
            dfa,
        })
    }

    pub(super) fn depends_on_text_bounds(&self) -> bool {
        self.depends_on_text_bounds
    }

    pub(super) fn may_contain(&self, ascii: u8) -> bool {
        self.ascii_in_use[usize::from(ascii)]
    }

    pub(super) fn find_tokens(
        &self,
        text: &[u8],
        start: usize,
        scratch: &mut Scratch,
        spans: &mut Buffer<Span>,
    ) -> Result<()> {
        let is_ascii = text[start..].is_ascii();
        self.write_symbols(&text[start..], is_ascii, scratch)?;
        let Scratch { symbols, offsets, cache, interrupt_counter, .. } = scratch;
        let (symbols, offsets) = (&**symbols, &*offsets.storage_mut(symbols.len())?);
        let characters = &symbols[..symbols.len() - 1];
        let mut search = |input: Input, slots: &mut [Option<NonMaxUsize>]| {
            let regex = self.regex.as_ref()?;
            let cache = cache.get_or_insert_with(|| Box::new(regex.create_cache()));
            regex.search_slots_with(cache, &input, slots);
            Some(slots[slots.len() - 2]?.get()..slots[slots.len() - 1]?.get())
        };
        let (first_span, mut position) = (spans.len(), 0);
        while position < symbols.len() {
            // One search can scan the rest of the text, even if its match is short.
            interrupt_counter.add_work(symbols.len() - position)?;
            if let Some(scan_dfa) = &self.scan_dfa {
                position = scan_dfa.run(symbols, position, spans)?;
            }
            let matched =
                match self.dfa.as_ref().map_or(Err(position), |dfa| dfa.find(symbols, position)) {
                    Ok(matched) => matched,
                    Err(search_start) if self.regex.is_none() => {
                        position = search_start;
                        continue;
                    }
                    Err(search_start) => {
                        search(Input::new(characters).range(search_start..), &mut [None; 2])
                    }
                };
            let Some(matched) = matched else { break };
            position = matched.end + usize::from(matched.is_empty());
            spans.push(Span::new(matched.start, matched.end))?;
        }
        if is_ascii && let Capture::Trimmed(front, back) = self.capture {
            for span in &mut spans[first_span..] {
                *span = Span::new(
                    start + span.start as usize + front,
                    start + span.end as usize - back,
                );
            }
            return Ok(());
        }
        for span in &mut spans[first_span..] {
            let matched = span.start as usize..span.end as usize;
            let token = match self.capture {
                Capture::Trimmed(front, back) => matched.start + front..matched.end - back,
                Capture::Group => {
                    interrupt_counter.add_work(256 + matched.len())?;
                    let input = Input::new(characters).range(matched).anchored(Anchored::Yes);
                    search(input, &mut [None; 4]).unwrap_or(0..0)
                }
            };
            let to_byte_offset = |position: usize| {
                start + if is_ascii { position } else { offsets[position] as usize }
            };
            *span = Span::new(to_byte_offset(token.start), to_byte_offset(token.end));
        }
        Ok(())
    }

    fn write_symbols(&self, text: &[u8], is_ascii: bool, scratch: &mut Scratch) -> Result<()> {
        let Scratch { symbols, offsets, code_points, assertion_bits, .. } = scratch;
        symbols.clear();
        if is_ascii {
            let table = &self.symbols[..256];
            symbols.extend(text.iter().map(|&byte| table[usize::from(byte)]))?;
        } else {
            simd::decode_utf8(text, code_points)?;
            symbols
                .extend(code_points.iter().map(|&code_point| self.symbols[code_point as usize]))?;
            let offsets = offsets.storage_mut(code_points.len() + 1)?;
            dispatch!(_ => {
                let mut end = 0;
                for (offset, &code_point) in offsets[1..].iter_mut().zip(code_points.iter()) {
                    end += utf8::encoded_len(code_point) as u32;
                    *offset = end;
                }
            });
        }
        if text.ends_with(&[NEWLINE]) {
            *symbols.last_mut().expect("the text is not empty") = NEWLINE;
        }
        symbols.push(END_OF_TEXT)?;
        let Some(look_around) = &self.look_around else { return Ok(()) };
        look_around.combine_symbols(symbols, assertion_bits)
    }
}

pub(super) fn format_class(symbols: &[u8]) -> String {
    format!(
        "[[a&&b]{}]",
        String::from_iter(symbols.iter().map(|symbol| format!(r"\x{symbol:02X}")))
    )
}

/// Returns the regex syntax of `fragments`, which must have no assertion.
pub(super) fn format_fragments(fragments: &[PatternFragment], members: &[Vec<u8>]) -> String {
    let format_fragment = |fragment: &PatternFragment| match fragment {
        PatternFragment::Syntax(text) => text.clone(),
        PatternFragment::Class(class) => format_class(&members[*class]),
        PatternFragment::Assertion { .. } => unreachable!("assertions are not nested"),
    };
    fragments.iter().map(format_fragment).collect()
}

struct Alphabet {
    /// The symbol of every code point.
    symbols: Vec<u8>,
    /// The symbols of each class.
    members: Vec<Vec<u8>>,
    distinct_symbols: Vec<u8>,
}

fn assign_symbols(spec: &PatternSpec) -> Option<Alphabet> {
    let contains = |class: &Class, code_point: u32| {
        class
            .get(class.partition_point(|range| range.end <= code_point))
            .is_some_and(|r| r.start <= code_point)
    };
    let ranges = spec.classes.iter().chain([&spec.word]).flatten();
    let mut boundaries: Vec<u32> = ranges.flat_map(|range| [range.start, range.end]).collect();
    boundaries.extend([0, CODE_POINT_COUNT]);
    boundaries.sort_unstable();
    boundaries.dedup();

    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut word_symbols = (0..=u8::MAX).filter(is_word);
    let mut other_symbols = (0..END_OF_TEXT).filter(|byte| !is_word(byte) && *byte != NEWLINE);
    let membership = |code_point| {
        spec.classes.iter().map(|class| contains(class, code_point)).collect::<Vec<_>>()
    };
    let mut members: Vec<Vec<u8>> = (membership(NEWLINE.into()).into_iter())
        .map(|is_member| if is_member { vec![NEWLINE] } else { vec![] })
        .collect();
    let mut symbols_by_signature = HashMap::new();
    let mut symbols = vec![0; CODE_POINT_COUNT as usize];
    for interval in boundaries.windows(2) {
        let signature = (contains(&spec.word, interval[0]), membership(interval[0]));
        if !symbols_by_signature.contains_key(&signature) {
            let symbol = if signature.0 { word_symbols.next() } else { other_symbols.next() }?;
            let classes = members.iter_mut().zip(&signature.1).filter(|(_, is_member)| **is_member);
            classes.for_each(|(class, _)| class.push(symbol));
            symbols_by_signature.insert(signature.clone(), symbol);
        }
        symbols[interval[0] as usize..interval[1] as usize].fill(symbols_by_signature[&signature]);
    }
    if !spec.final_newline_only {
        symbols[usize::from(NEWLINE)] = NEWLINE;
    }
    let distinct_symbols =
        symbols_by_signature.into_values().chain([NEWLINE, END_OF_TEXT]).collect();
    Some(Alphabet { symbols, members, distinct_symbols })
}
