//! Copies the text of a document, and replaces its markup.

use std::hash::{Hash, Hasher};

use foldhash::HashSet;
use memchr::{memchr2, memchr3, memmem};

use super::elements::ElementClass;
use super::entities::decode_entity;
use super::tag::{Tag, Verdict, parse_name};
use crate::base::buffer::Buffer;
use crate::base::parallel::InterruptCounter;
use crate::{Error, Result};

const CDATA_START: &[u8] = b"<![CDATA[";
/// How many bytes [`Tag::parse`] may read past another `<`, for each byte of the document.
const LOOKAHEAD_FACTOR: usize = 8;

/// The end of a construct that may contain `<`.
#[derive(Clone, Copy)]
enum Terminator {
    Comment,
    Cdata,
    Instruction,
    DoctypeSubset,
    Script,
    Style,
}

impl Terminator {
    const COUNT: usize = Self::Style as usize + 1;

    /// Returns the offset in `text` of the terminator.
    fn find(self, text: &[u8]) -> Option<usize> {
        let find_end_tag = |name: &[u8]| {
            let has_name =
                |&offset: &usize| parse_name(&text[offset + 2..]).eq_ignore_ascii_case(name);
            memmem::find_iter(text, b"</").find(has_name)
        };
        match self {
            Self::Comment => memmem::find(text, b"-->"),
            Self::Cdata => memmem::find(text, b"]]>"),
            Self::Instruction => memmem::find(text, b"?>"),
            Self::DoctypeSubset => memmem::find(text, b"]>"),
            Self::Script => find_end_tag(b"script"),
            Self::Style => find_end_tag(b"style"),
        }
    }
}

/// An element name that is compared without ASCII case.
struct Name<'a>(&'a [u8]);

impl PartialEq for Name<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0.eq_ignore_ascii_case(other.0)
    }
}

impl Eq for Name<'_> {}

impl Hash for Name<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.iter().for_each(|byte| state.write_u8(byte.to_ascii_lowercase()));
    }
}

struct Scanner<'a> {
    text: &'a [u8],
    out: &'a mut Buffer<u8>,
    /// The terminators that the rest of the text lacks. Searching again would take quadratic time.
    is_absent: [bool; Terminator::COUNT],
    lookahead_budget: usize,
    /// The names of all end tags, collected at the first ambiguous start tag.
    end_tag_names: Option<HashSet<Name<'a>>>,
    /// The length of `out` at the last `</a>`.
    link_end: Option<usize>,
    is_in_ruby: bool,
    /// The length of `out` at the start of the open ruby annotation.
    annotation_start: Option<usize>,
    interrupt_counter: InterruptCounter<{ 1 << 20 }>,
}

pub fn strip_markup(text: &[u8], out: &mut Buffer<u8>) -> Result<()> {
    Scanner::new(text, out).copy_text()
}

impl<'a> Scanner<'a> {
    fn new(text: &'a [u8], out: &'a mut Buffer<u8>) -> Self {
        Self {
            text,
            out,
            is_absent: [false; Terminator::COUNT],
            lookahead_budget: text.len().saturating_mul(LOOKAHEAD_FACTOR),
            end_tag_names: None,
            link_end: None,
            is_in_ruby: false,
            annotation_start: None,
            interrupt_counter: InterruptCounter::default(),
        }
    }

    fn copy_text(&mut self) -> Result<()> {
        let mut offset = 0;
        while let Some(text_len) = memchr2(b'<', b'&', &self.text[offset..]) {
            self.out.append(&self.text[offset..][..text_len])?;
            offset += text_len;
            let rest = &self.text[offset..];
            let markup_len = match rest {
                [b'&', ..] => Some(decode_entity(rest, self.out)?),
                [_, b'!' | b'?', ..] => self.replace_declaration(rest)?,
                _ => self.replace_tag(offset)?,
            };
            if markup_len.is_none() {
                self.out.push(b'<')?;
            }
            let len = markup_len.unwrap_or(1);
            offset += len;
            self.interrupt_counter.add_work(text_len + len)?;
        }
        self.out.append(&self.text[offset..])
    }

    /// Returns the offset of `terminator` in `rest`, a suffix of the text, from `start` on.
    fn find_terminator(
        &mut self,
        terminator: Terminator,
        rest: &[u8],
        start: usize,
    ) -> Option<usize> {
        let is_absent = &mut self.is_absent[terminator as usize];
        let offset = if *is_absent { None } else { terminator.find(&rest[start..]) };
        *is_absent = offset.is_none();
        Some(start + offset?)
    }

    /// Replaces the markup that starts with `<!` or `<?`, and returns its length.
    fn replace_declaration(&mut self, rest: &[u8]) -> Result<Option<usize>> {
        if rest.starts_with(b"<!--") {
            return Ok(self.find_terminator(Terminator::Comment, rest, 2).map(|end| end + 3));
        }
        if rest.starts_with(CDATA_START) {
            let Some(end) = self.find_terminator(Terminator::Cdata, rest, CDATA_START.len()) else {
                return Ok(Some(CDATA_START.len()));
            };
            // Feeds put HTML in CDATA. The content has no `]]>`, so this recurses only once.
            strip_markup(&rest[CDATA_START.len()..end], self.out)?;
            return Ok(Some(end + 3));
        }
        let len = self.measure_declaration(rest);
        if len.is_some() {
            self.out.push(b' ')?;
        }
        Ok(len)
    }

    /// Returns the length of a DOCTYPE, processing instruction or revealed conditional comment.
    fn measure_declaration(&mut self, rest: &[u8]) -> Option<usize> {
        let is_conditional = rest.starts_with(b"<![");
        let name_start = 2 + usize::from(is_conditional);
        let name = parse_name(&rest[name_start..]);
        if !name.first()?.is_ascii_alphabetic() {
            return None;
        }
        let is_doctype = name.eq_ignore_ascii_case(b"doctype");
        let subset_start = if is_doctype { b'[' } else { b'>' };
        let end = name_start + memchr3(b'<', b'>', subset_start, &rest[name_start..])?;
        // Word closes `<?xml:namespace` with `/>`. Code in an instruction may contain either bracket.
        let is_instruction = rest[1] == b'?' && !matches!(rest[end - 1..], [b'?' | b'/', b'>', ..]);
        if is_instruction
            && let Some(end) = self.find_terminator(Terminator::Instruction, rest, end)
        {
            return Some(end + 2);
        }
        match rest[end] {
            b'[' => self.find_terminator(Terminator::DoctypeSubset, rest, end).map(|end| end + 2),
            b'>' if !is_conditional || matches!(rest[end - 1], b']' | b'-') => Some(end + 1),
            _ => None,
        }
    }

    /// Replaces the tag at `offset`, if there is one, and returns the length of what it removed.
    fn replace_tag(&mut self, offset: usize) -> Result<Option<usize>> {
        let rest = &self.text[offset..];
        let Some(tag) = Tag::parse(rest, &mut self.lookahead_budget) else { return Ok(None) };
        let follows_word = self.text[..offset].last().is_some_and(u8::is_ascii_alphanumeric);
        match tag.judge(follows_word) {
            Verdict::Markup => {}
            Verdict::MarkupIfClosed if self.has_end_tag(tag.name)? => {}
            _ => return Ok(None),
        }
        let class = tag.class.unwrap_or(ElementClass::Separator);
        let is_open = !tag.is_end_tag && !tag.is_self_closing;
        self.remove_ruby_annotation(class, is_open);
        let replacement: &[u8] = match class {
            ElementClass::Link if tag.is_end_tag => {
                self.link_end = Some(self.out.len());
                b""
            }
            ElementClass::Link if self.link_end == Some(self.out.len()) => b" ",
            ElementClass::RubyBase | ElementClass::RubyAnnotation if !self.is_in_ruby => b" ",
            ElementClass::Separator | ElementClass::Script | ElementClass::Style => b" ",
            ElementClass::LineBreak => b"\n",
            ElementClass::Block => b"\n\n",
            _ => b"",
        };
        self.out.append(replacement)?;
        let content_end = match class {
            ElementClass::Script if is_open => {
                self.find_terminator(Terminator::Script, rest, tag.len)
            }
            ElementClass::Style if is_open => {
                self.find_terminator(Terminator::Style, rest, tag.len)
            }
            _ => None,
        };
        Ok(Some(content_end.unwrap_or(tag.len)))
    }

    /// An annotation's end tag is optional, so any ruby tag ends it. One that nothing ends is kept.
    fn remove_ruby_annotation(&mut self, class: ElementClass, is_open: bool) {
        match class {
            ElementClass::Ruby | ElementClass::RubyBase | ElementClass::RubyAnnotation => {
                if let Some(start) = self.annotation_start.take() {
                    self.out.set_len(start);
                }
                if class == ElementClass::Ruby {
                    self.is_in_ruby = is_open;
                } else if class == ElementClass::RubyAnnotation && is_open && self.is_in_ruby {
                    self.annotation_start = Some(self.out.len());
                }
            }
            ElementClass::Block => (self.is_in_ruby, self.annotation_start) = (false, None),
            _ => {}
        }
    }

    fn has_end_tag(&mut self, name: &'a [u8]) -> Result<bool> {
        if self.end_tag_names.is_none() {
            let mut names = HashSet::default();
            for offset in memmem::find_iter(self.text, b"</") {
                let name = parse_name(&self.text[offset + 2..]);
                names.try_reserve(1).map_err(|_| Error::OutOfMemory)?;
                names.insert(Name(name));
                self.interrupt_counter.add_work(name.len() + 2)?;
            }
            self.end_tag_names = Some(names);
        }
        Ok(self.end_tag_names.as_ref().is_some_and(|names| names.contains(&Name(name))))
    }
}
