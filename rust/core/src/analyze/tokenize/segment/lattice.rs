//! The least-cost path through the candidate words of one window of text.

use super::is_mark;

/// A negative log probability, on the scale of ICU's dictionary: 27 for the most frequent word, and
/// 255 for the rarest.
pub type Cost = u32;

/// A fixed window keeps the lattice on the stack, whatever the length of the text.
pub const WINDOW_CHARS: usize = 128;
const UNREACHABLE: Cost = Cost::MAX / 2;

/// Index `i` is the boundary before character `i`. Add candidates in order of their start.
pub struct Lattice {
    chars: [char; WINDOW_CHARS],
    char_count: usize,
    offsets: [u16; WINDOW_CHARS + 1],
    /// The cost of the best path to each boundary.
    costs: [Cost; WINDOW_CHARS + 1],
    /// The start of the last word of that path.
    word_starts: [u8; WINDOW_CHARS + 1],
}

impl Lattice {
    pub fn new() -> Self {
        Self {
            chars: ['\0'; WINDOW_CHARS],
            char_count: 0,
            offsets: [0; WINDOW_CHARS + 1],
            costs: [0; WINDOW_CHARS + 1],
            word_starts: [0; WINDOW_CHARS + 1],
        }
    }

    /// Starts a lattice over the first characters of `text`, and returns their length in bytes.
    pub fn load_window(&mut self, text: &str) -> usize {
        let (mut count, mut offset) = (0, 0);
        for c in text.chars().take(WINDOW_CHARS) {
            self.chars[count] = c;
            (count, offset) = (count + 1, offset + c.len_utf8());
            self.offsets[count] = offset as u16;
            self.costs[count] = UNREACHABLE;
            self.word_starts[count] = 0;
        }
        self.char_count = count;
        offset
    }

    #[inline]
    pub fn chars(&self) -> &[char] {
        &self.chars[..self.char_count]
    }

    pub fn get_offset(&self, index: usize) -> usize {
        self.offsets[index].into()
    }

    /// Returns true if a path ends at `index`, and the character there is not a combining mark.
    #[inline]
    pub fn can_start_word(&self, index: usize) -> bool {
        let c = self.chars[index];
        index == 0 || self.costs[index] < UNREACHABLE && !is_mark(c)
    }

    #[inline]
    pub fn add_word(&mut self, start: usize, end: usize, cost: Cost) {
        let cost = self.costs[start] + cost;
        if cost < self.costs[end] {
            (self.costs[end], self.word_starts[end]) = (cost, start as u8);
        }
    }

    /// Adds the character at `start`, with its marks, as a word. This keeps the lattice connected.
    #[inline]
    pub fn add_character(&mut self, start: usize, cost: Cost) {
        let marks = self.chars()[start + 1..].iter().take_while(|&&c| is_mark(c));
        self.add_word(start, start + 1 + marks.count(), cost);
    }

    /// Returns the byte offsets of the ends of the best path's words, up to boundary `max_index`.
    /// This overwrites the path.
    pub fn trace_boundaries(&mut self, max_index: usize) -> impl Iterator<Item = usize> {
        // Reverses the links, so that each boundary names the next. Zero ends the path.
        let (mut index, mut next_index) = (self.char_count, 0);
        while index > 0 {
            let start = std::mem::replace(&mut self.word_starts[index], next_index);
            (index, next_index) = (start.into(), index as u8);
        }
        std::iter::successors(Some(next_index), |&index| Some(self.word_starts[usize::from(index)]))
            .map(usize::from)
            .take_while(move |index| (1..=max_index).contains(index))
            .map(|index| self.get_offset(index))
    }
}

/// Candidates for words that no dictionary has: every sequence of units of one class, at a cost that
/// is linear in its length. Only the best start is kept, so each unit takes constant time.
pub struct UnknownWord {
    start: usize,
    /// The cost of the word from `start` to the current unit.
    cost: Cost,
}

impl UnknownWord {
    pub const NONE: Self = Self { start: 0, cost: UNREACHABLE };

    /// Restarts the word at `start` with `initial_cost`, if that gives a better path.
    #[inline]
    pub fn offer_start(&mut self, lattice: &Lattice, start: usize, initial_cost: Cost) {
        if lattice.costs[start] + initial_cost < lattice.costs[self.start] + self.cost {
            *self = Self { start, cost: initial_cost };
        }
    }

    #[inline]
    pub fn extend(&mut self, unit_cost: Cost) {
        self.cost += unit_cost;
    }

    #[inline]
    pub fn add_to(&self, lattice: &mut Lattice, end: usize, final_cost: Cost) {
        lattice.add_word(self.start, end, self.cost + final_cost);
    }
}
