//! Replacements that depend on their context, which a per-character table cannot express.

use memchr::memmem::Finder;
use regex_automata::Input;
use regex_automata::meta::Regex;

use super::unicode::may_have_marks;
use crate::Result;
use crate::base::buffer::Buffer;
use crate::base::parallel::InterruptCounter;
use crate::base::text::SEPARATOR;

/// Rules that share one pass over the text. The leftmost match wins, and then the first rule.
pub struct Rewrite {
    /// A substring of every match. Text without it is not searched.
    trigger: Finder<'static>,
    /// Whether the trigger occurs only in text for which [`may_have_marks`] is true.
    needs_marks: bool,
    patterns: Regex,
    replacements: Vec<String>,
}

impl Rewrite {
    /// Each rule is a pattern and the replacement of its first group. The error describes an
    /// invalid pattern.
    pub fn new(trigger: &str, rules: Vec<(String, String)>) -> std::result::Result<Self, String> {
        let (patterns, replacements): (Vec<_>, Vec<_>) = rules.into_iter().unzip();
        Ok(Self {
            trigger: Finder::new(trigger).into_owned(),
            needs_marks: may_have_marks(trigger.as_bytes()),
            patterns: compile_patterns(&patterns)?,
            replacements,
        })
    }

    /// `has_marks` is the result of [`may_have_marks`] for `text`.
    pub(super) fn may_match(&self, text: &[u8], has_marks: bool) -> bool {
        (has_marks || !self.needs_marks) && self.trigger.find(text).is_some()
    }

    /// Appends the rewritten `text` to `out`.
    pub(crate) fn write(&self, text: &[u8], out: &mut Buffer<u8>) -> Result<()> {
        if !self.may_match(text, true) {
            return out.append(text);
        }
        let (mut captures, mut input) = (self.patterns.create_captures(), Input::new(text));
        let (mut copied_len, mut interrupt_counter) =
            (0, InterruptCounter::<{ 1 << 12 }>::default());
        while !input.is_done() {
            self.patterns.search_captures(&input, &mut captures);
            let (Some(found), Some(group)) = (captures.get_match(), captures.get_group(1)) else {
                break;
            };
            interrupt_counter.add_work(1)?;
            out.append(&text[copied_len..group.start])?;
            out.append(self.replacements[found.pattern()].as_bytes())?;
            copied_len = group.end;
            // The context after the group may be the context before the next one.
            input.set_start(group.end.max(found.start() + 1));
        }
        out.append(&text[copied_len..])
    }

    /// Like [`Self::write`], for texts that each end in a [`SEPARATOR`]. It adds their end offsets
    /// to `ends`.
    pub(super) fn write_all(
        &self,
        texts: &[u8],
        out: &mut Buffer<u8>,
        ends: &mut Buffer<usize>,
    ) -> Result<()> {
        let mut start = 0;
        memchr::memchr_iter(SEPARATOR, texts).try_for_each(|end| {
            self.write(&texts[std::mem::replace(&mut start, end + 1)..end], out)?;
            ends.push(out.len())?;
            out.push(SEPARATOR)
        })
    }
}

/// Compiles `patterns` for the lazy DFA, since a full one would delay the first call.
pub(crate) fn compile_patterns(patterns: &[String]) -> std::result::Result<Regex, String> {
    let config = Regex::config().dfa(false).nfa_size_limit(None);
    Regex::builder().configure(config).build_many(patterns).map_err(|error| error.to_string())
}
