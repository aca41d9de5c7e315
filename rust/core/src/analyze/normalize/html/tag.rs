//! Parses what has the syntax of a tag, and weighs whether it is one.

use memchr::{memchr, memchr2};

use super::elements::{ElementClass, classify_element, is_boolean_attribute};

/// After this many words, the attributes are no longer looked up.
const MAX_WORD_COUNT: usize = 16;

pub struct Tag<'a> {
    pub name: &'a [u8],
    pub class: Option<ElementClass>,
    /// The length in bytes, with both angle brackets.
    pub len: usize,
    pub is_end_tag: bool,
    pub is_self_closing: bool,
    quoted_count: usize,
    unquoted_count: usize,
    boolean_count: usize,
    /// The number of other attributes without a value, which may be words of prose.
    word_count: usize,
    starts_with_word: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Markup,
    MarkupIfClosed,
    Text,
}

/// Returns the XML name at the start of `text`, which is empty if there is none.
pub fn parse_name(text: &[u8]) -> &[u8] {
    let is_start = |byte: u8| byte.is_ascii_alphabetic() || byte == b'_' || !byte.is_ascii();
    if !text.first().is_some_and(|&byte| is_start(byte)) {
        return &[];
    }
    let is_name = |byte: u8| is_start(byte) || matches!(byte, b'0'..=b'9' | b'-' | b'.' | b':');
    &text[..skip_while(text, 0, is_name)]
}

fn skip_while(text: &[u8], offset: usize, predicate: impl Fn(u8) -> bool) -> usize {
    offset + text[offset..].iter().take_while(|&&byte| predicate(byte)).count()
}

fn skip_whitespace(text: &[u8], offset: usize) -> usize {
    skip_while(text, offset, |byte| byte.is_ascii_whitespace())
}

impl<'a> Tag<'a> {
    /// Parses the tag at the start of `text`, which starts with `<`.
    ///
    /// Only a quoted value can contain another `<`. Reading such values again for each `<` in them
    /// would take quadratic time, so their bytes are subtracted from `lookahead_budget`.
    pub fn parse(text: &'a [u8], lookahead_budget: &mut usize) -> Option<Self> {
        let is_end_tag = *text.get(1)? == b'/';
        let name_start = 1 + usize::from(is_end_tag);
        let name = parse_name(&text[name_start..]);
        let mut offset = name_start + name.len();
        // A slash that does not end the tag is part of a URL or a path.
        let is_name_complete =
            matches!(text[offset..], [b'>', ..] | [b'/', b'>', ..] | [b'/', b' ', b'>', ..])
                || text.get(offset)?.is_ascii_whitespace();
        if name.is_empty() || !is_name_complete {
            return None;
        }
        let mut tag = Self {
            name,
            class: classify_element(name),
            len: 0,
            is_end_tag,
            is_self_closing: false,
            quoted_count: 0,
            unquoted_count: 0,
            boolean_count: 0,
            word_count: 0,
            starts_with_word: false,
        };
        let mut has_nested_bracket = false;
        loop {
            offset = skip_while(text, offset, |byte| byte.is_ascii_whitespace() || byte == b'/');
            match *text.get(offset)? {
                b'<' => return None,
                b'>' => break,
                _ => {}
            }
            let end = tag.parse_attribute(text, offset, lookahead_budget);
            has_nested_bracket |= memchr(b'<', &text[offset..end]).is_some();
            if has_nested_bracket {
                *lookahead_budget = lookahead_budget.checked_sub(end - offset)?;
            }
            offset = end;
        }
        (tag.len, tag.is_self_closing) = (offset + 1, text[offset - 1] == b'/');
        Some(tag)
    }

    /// Counts the attribute at `start`, and returns the offset after it.
    fn parse_attribute(
        &mut self,
        text: &[u8],
        start: usize,
        lookahead_budget: &mut usize,
    ) -> usize {
        let is_unquoted = |byte: u8| !byte.is_ascii_whitespace() && !matches!(byte, b'<' | b'>');
        let is_name = |byte| is_unquoted(byte) && !matches!(byte, b'=' | b'/');
        let name_end = skip_while(text, start + 1, is_name);
        let equals_offset = skip_whitespace(text, name_end);
        if text.get(equals_offset) != Some(&b'=') {
            if self.word_count < MAX_WORD_COUNT && is_boolean_attribute(&text[start..name_end]) {
                self.boolean_count += 1;
            } else {
                self.starts_with_word |= self.quoted_count + self.unquoted_count == 0;
                self.word_count += 1;
            }
            return name_end;
        }
        let value_start = skip_whitespace(text, equals_offset + 1);
        if let [quote @ (b'"' | b'\''), ref value @ ..] = text[value_start..] {
            let end = match memchr2(quote, b'<', value) {
                Some(end) if value[end] == quote => Some(end),
                _ => {
                    let end = memchr(quote, &value[..value.len().min(*lookahead_budget)]);
                    *lookahead_budget = lookahead_budget.saturating_sub(end.unwrap_or(value.len()));
                    end
                }
            };
            if let Some(end) = end {
                self.quoted_count += 1;
                return value_start + end + 2;
            }
        }
        self.unquoted_count += 1;
        skip_while(text, value_start, is_unquoted)
    }

    /// `follows_word` is true if a letter or digit precedes the tag, as in the comparison `x<y`.
    pub fn judge(&self, follows_word: bool) -> Verdict {
        let value_count = self.quoted_count + self.unquoted_count;
        let is_known = self.class.is_some();
        if self.is_end_tag {
            return if is_known || self.word_count == 0 { Verdict::Markup } else { Verdict::Text };
        }
        let is_markup = if self.word_count > 0 {
            // Authors leave values of several words unquoted, and invent attributes.
            is_known && !self.starts_with_word
                || self.word_count <= 2 * self.quoted_count
                || self.word_count <= 2 && self.is_self_closing
                || self.word_count <= 2 && is_known && !follows_word && self.name.len() > 1
        } else if value_count + self.boolean_count > 0 {
            is_known || self.quoted_count > 0 || self.is_self_closing || !follows_word
        } else {
            // Host names, URIs and titles in other scripts are often written in angle brackets.
            let is_uri = self
                .name
                .split(|&byte| byte == b':')
                .skip(1)
                .enumerate()
                .any(|(index, local_name)| index > 0 || parse_name(local_name).is_empty());
            self.is_self_closing || self.name.is_ascii() && !self.name.contains(&b'.') && !is_uri
        };
        if is_markup {
            Verdict::Markup
        } else if follows_word && self.name.len() == 1 && self.word_count > 1 + value_count {
            // Variables have the names of common elements, so an end tag is no evidence for these.
            Verdict::Text
        } else {
            Verdict::MarkupIfClosed
        }
    }
}
