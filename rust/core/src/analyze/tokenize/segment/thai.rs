//! Candidate words in Thai text: dictionary words and unknown words, over character clusters.

use once_cell::race::OnceBox;

use super::dictionaries::ThaiCursor;
use super::lattice::{Cost, Lattice, UnknownWord, WINDOW_CHARS};
use super::trie::{Cursor, WordTrie, iter_list_lines};
use crate::analyze::normalize::unicode::is_mark;

/// The dictionary has no costs, so the best path is nearly the one with the fewest words.
const WORD_COST: Cost = 100;
/// Entries of one or two characters mostly match by chance, inside names and loanwords.
const SHORT_WORD_COST: Cost = 130;
/// Two function words cost less than the dictionary's entry for their phrase.
const FUNCTION_WORD_COST: Cost = 25;
const COMMON_WORD_COST: Cost = 55;
const UNKNOWN_INITIAL_COST: Cost = 60;
/// Over half of `SHORT_WORD_COST`, so that an unknown word does not absorb a series of short words.
const UNKNOWN_CLUSTER_COST: Cost = 70;

const REPETITION_MARK: char = 'ๆ';
const ABBREVIATION_MARK: char = 'ฯ';
/// Silences the consonant before it, which therefore belongs to the previous syllable.
const THANTHAKHAT: char = '\u{E4C}';

fn get_frequent_words() -> &'static WordTrie<Cost> {
    static WORDS: OnceBox<WordTrie<Cost>> = OnceBox::new();
    WORDS.get_or_init(|| {
        let words = iter_list_lines(include_str!("thai.txt")).flat_map(|line| {
            let mut fields = line.split(' ');
            let cost = match fields.next() {
                Some("function") => FUNCTION_WORD_COST,
                Some("common") => COMMON_WORD_COST,
                _ => unreachable!("thai.txt has no class for {line:?}"),
            };
            fields.map(move |word| (word, cost))
        });
        Box::new(WordTrie::new(words).expect("the list takes a few kilobytes"))
    })
}

fn is_digit(c: char) -> bool {
    matches!(c, '๐'..='๙')
}

/// Returns true if Thai spelling excludes a word boundary between `previous` and `next`.
pub fn is_inseparable(previous: char, next: char) -> bool {
    // A leading vowel needs its consonant, and mai han-akat and sara uee need one after them.
    matches!(previous, 'เ'..='ไ' | '\u{E31}' | '\u{E37}') && matches!(next, 'ก'..='ฮ')
        || matches!(next, 'ะ'..='\u{E3A}' | 'ๅ' | '\u{E47}'..='\u{E4E}')
        || is_digit(previous) && is_digit(next)
}

/// Returns true if a cluster starts at `index`, which is neither end of `chars`.
fn is_cluster_start(chars: &[char], index: usize) -> bool {
    let (previous, next) = (chars[index - 1], chars[index]);
    let is_tone_mark = matches!(previous, '\u{E48}'..='\u{E4B}');
    let needs_final = is_tone_mark && matches!(chars[..index], [.., '\u{E31}' | '\u{E37}', _]);
    let is_silent =
        matches!(chars[index + 1..], [THANTHAKHAT, ..] | ['\u{E34}' | '\u{E38}', THANTHAKHAT, ..]);
    let is_foreign_mark = !matches!(next, 'ก'..='๛') && is_mark(next);
    !(is_inseparable(previous, next) || needs_final || is_silent || is_foreign_mark)
}

pub fn add_candidates(lattice: &mut Lattice) {
    let (dictionary, frequent_words) = (ThaiCursor::get_root(), get_frequent_words());
    let char_count = lattice.chars().len();
    let mut is_boundary = [true; WINDOW_CHARS + 1];
    for (index, is_boundary) in is_boundary.iter_mut().enumerate().take(char_count).skip(1) {
        *is_boundary = is_cluster_start(lattice.chars(), index);
    }
    let (mut unknown_word, mut start) = (UnknownWord::NONE, 0);
    for end in (1..=char_count).filter(|&end| is_boundary[end]) {
        let c = lattice.chars()[start];
        if c == REPETITION_MARK || is_digit(c) {
            lattice.add_word(start, end, FUNCTION_WORD_COST);
            unknown_word = UnknownWord::NONE;
        } else {
            add_words(lattice, start, &is_boundary, dictionary.clone(), |(), len| {
                if len <= 2 { SHORT_WORD_COST } else { WORD_COST }
            });
            add_words(lattice, start, &is_boundary, frequent_words.cursor(), |cost, _| cost);
            unknown_word.offer_start(lattice, start, UNKNOWN_INITIAL_COST);
            unknown_word.extend(UNKNOWN_CLUSTER_COST);
            unknown_word.add_to(lattice, end, 0);
        }
        start = end;
    }
}

/// Adds the words of `cursor` that start at `start` and end at a cluster boundary. `get_cost` takes a
/// word's value and its length in characters.
fn add_words<C: Cursor>(
    lattice: &mut Lattice,
    start: usize,
    is_boundary: &[bool],
    mut cursor: C,
    get_cost: impl Fn(C::Value, usize) -> Cost,
) {
    let mut end = start;
    while lattice.chars().get(end).is_some_and(|&c| cursor.step(c)) {
        end += 1;
        if is_boundary[end]
            && let Some(value) = cursor.get_value()
        {
            let cost = get_cost(value, end - start);
            lattice.add_word(start, end, cost);
            if lattice.chars().get(end) == Some(&ABBREVIATION_MARK) && is_boundary[end + 1] {
                lattice.add_word(start, end + 1, cost);
            }
        }
    }
}
