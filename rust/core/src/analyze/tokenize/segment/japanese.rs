//! Candidate words in Japanese text: dictionary words, function words, their inflected forms, and
//! runs of katakana.

use once_cell::race::OnceBox;

use super::dictionaries::CjCursor;
use super::inflection::{Inflections, is_i_or_e_kana};
use super::lattice::{Cost, Lattice, UnknownWord};
use super::trie::{Cursor, WordTrie, iter_list_lines};
use super::{is_han, is_mark};

const UNKNOWN_CHAR_COST: Cost = 160;
/// The dictionary's cheapest hiragana entries are fragments and phrases (てい, ことに). This minimum
/// makes them lose to the function words that they consist of.
const MIN_HIRAGANA_WORD_COST: Cost = 90;
const KATAKANA_INITIAL_COST: Cost = 100;
const KATAKANA_CHAR_COST: Cost = 15;
/// The cost of each end of an unknown word that is inside a run of katakana.
const KATAKANA_SPLIT_COST: Cost = 40;
/// Entries of one or two katakana mostly match by chance, inside names and loanwords.
const MIN_SHORT_KATAKANA_COST: Cost = 120;
const PARTICLE_COST: Cost = 32;
const AUXILIARY_COST: Cost = 25;
const COMMON_COST: Cost = 50;
const DERIVATION_COST: Cost = 30;

/// The classes in `japanese.txt`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum WordClass {
    Particle,
    /// Follows a continuative or euphonic form.
    Suffix,
    /// As `Suffix`, and conjugates.
    ContinuativeAuxiliary,
    /// Follows an irrealis form, and conjugates.
    IrrealisAuxiliary,
    /// A verb or adjective.
    Conjugating,
    Invariant,
    /// A Han suffix that derives a word from a noun.
    Derivational,
}

fn get_function_words() -> &'static WordTrie<WordClass> {
    static WORDS: OnceBox<WordTrie<WordClass>> = OnceBox::new();
    WORDS.get_or_init(|| {
        let words = iter_list_lines(include_str!("japanese.txt")).flat_map(|line| {
            let mut fields = line.split(' ');
            let class = match fields.next() {
                Some("particle") => WordClass::Particle,
                Some("suffix") => WordClass::Suffix,
                Some("continuative") => WordClass::ContinuativeAuxiliary,
                Some("irrealis") => WordClass::IrrealisAuxiliary,
                Some("conjugating") => WordClass::Conjugating,
                Some("invariant") => WordClass::Invariant,
                Some("derivational") => WordClass::Derivational,
                _ => unreachable!("japanese.txt has no class for {line:?}"),
            };
            fields.map(move |word| (word, class))
        });
        Box::new(WordTrie::new(words).expect("the list takes a few kilobytes"))
    })
}

fn is_hiragana(c: char) -> bool {
    matches!(c, 'ぁ'..='ゟ')
}

fn is_katakana(c: char) -> bool {
    matches!(c, 'ァ'..='ヺ' | 'ー'..='ヿ')
}

fn is_derivational_suffix(c: char) -> bool {
    let mut cursor = get_function_words().cursor();
    is_han(c) && cursor.step(c) && cursor.get_value() == Some(WordClass::Derivational)
}

/// Small kana, and the marks for length and iteration, cannot start a word.
pub fn is_non_initial(c: char) -> bool {
    matches!(c, 'ぁ' | 'ぃ' | 'ぅ' | 'ぇ' | 'ぉ' | 'ゃ' | 'ゅ' | 'ょ' | 'ゎ' | 'ゝ' | 'ゞ' | '々')
        || matches!(
            c,
            'ァ' | 'ィ'
                | 'ゥ'
                | 'ェ'
                | 'ォ'
                | 'ャ'
                | 'ュ'
                | 'ョ'
                | 'ヮ'
                | 'ッ'
                | 'ー'
                | 'ヽ'
                | 'ヾ'
        )
}

impl WordClass {
    /// Returns the cost of a word of this class after `previous`, or `None` if it cannot follow.
    fn get_cost(self, previous: Option<char>) -> Option<Cost> {
        let follows = |is_form_ending: fn(char) -> bool| {
            let is_stem_end = |c| is_form_ending(c) || is_i_or_e_kana(c) || is_han(c);
            previous.is_some_and(is_stem_end).then_some(AUXILIARY_COST)
        };
        match self {
            Self::Particle => Some(PARTICLE_COST),
            Self::Suffix | Self::ContinuativeAuxiliary => {
                follows(|c| matches!(c, 'っ' | 'く' | 'ん'))
            }
            Self::IrrealisAuxiliary => follows(|c| {
                matches!(c, 'わ' | 'か' | 'が' | 'さ' | 'た' | 'な' | 'ば' | 'ま' | 'ら')
            }),
            Self::Conjugating | Self::Invariant => Some(COMMON_COST),
            Self::Derivational => None,
        }
    }

    fn is_conjugating(self) -> bool {
        matches!(self, Self::ContinuativeAuxiliary | Self::IrrealisAuxiliary | Self::Conjugating)
    }
}

pub fn add_candidates(lattice: &mut Lattice) {
    let function_words = get_function_words();
    let mut katakana_word = UnknownWord::NONE;
    for start in 0..lattice.chars().len() {
        let c = lattice.chars()[start];
        let can_start_word = lattice.can_start_word(start) && (start == 0 || !is_non_initial(c));
        if can_start_word {
            add_unknown_character(lattice, start);
            add_dictionary_words(lattice, start);
            if is_hiragana(c) {
                add_function_words(lattice, start, function_words);
            }
        }
        if is_katakana(c) {
            let get_split_cost = |neighbor: Option<&char>| {
                if neighbor.is_some_and(|&c| is_katakana(c)) { KATAKANA_SPLIT_COST } else { 0 }
            };
            let initial_cost =
                KATAKANA_INITIAL_COST + get_split_cost(lattice.chars()[..start].last());
            let final_cost = get_split_cost(lattice.chars().get(start + 1));
            if can_start_word {
                katakana_word.offer_start(lattice, start, initial_cost);
            }
            katakana_word.extend(KATAKANA_CHAR_COST);
            katakana_word.add_to(lattice, start + 1, final_cost);
        } else {
            katakana_word = UnknownWord::NONE;
        }
    }
}

/// Adds the character at `start`, with the characters after it that cannot start a word.
fn add_unknown_character(lattice: &mut Lattice, start: usize) {
    let rest = lattice.chars()[start + 1..].iter();
    let count = rest.take_while(|&&c| is_non_initial(c) || is_mark(c)).count();
    lattice.add_word(start, start + 1 + count, UNKNOWN_CHAR_COST);
}

fn add_dictionary_words(lattice: &mut Lattice, start: usize) {
    let Some(cursor) = CjCursor::start_word(lattice.chars()[start]) else { return };
    add_words(lattice, start, cursor, |word, cost, _| {
        Some(match word {
            // The object particle is never part of a word.
            ['を', _, ..] => return None,
            _ if word.iter().all(|&c| is_hiragana(c)) => cost.max(MIN_HIRAGANA_WORD_COST),
            &[c] | &[c, _] if is_katakana(c) => cost.max(MIN_SHORT_KATAKANA_COST),
            _ => cost,
        })
    });
}

fn add_function_words(lattice: &mut Lattice, start: usize, words: &WordTrie<WordClass>) {
    let previous = lattice.chars()[..start].last().copied();
    let mut cursor = words.cursor();
    if !cursor.step(lattice.chars()[start]) {
        return;
    }
    add_words(lattice, start, cursor, |_, class, is_inflected| {
        class.get_cost(previous).filter(|_| !is_inflected || class.is_conjugating())
    });
}

/// Adds the words that start at `start`, and their inflected and derived forms. `cursor` is after the
/// first character. `get_cost` takes the form, its lemma's value, and whether it is inflected.
fn add_words<C: Cursor>(
    lattice: &mut Lattice,
    start: usize,
    mut cursor: C,
    get_cost: impl Fn(&[char], C::Value, bool) -> Option<Cost>,
) {
    for end in start + 1.. {
        let (last_char, next_char) = (lattice.chars()[end - 1], lattice.chars().get(end).copied());
        if let Some(value) = cursor.get_value()
            && let Some(cost) = get_cost(&lattice.chars()[start..end], value, false)
        {
            lattice.add_word(start, end, cost);
            let is_noun = end - start > 1 && !is_hiragana(last_char);
            if is_noun && next_char.is_some_and(is_derivational_suffix) {
                lattice.add_word(start, end + 1, cost + DERIVATION_COST);
            }
        }
        for inflection in Inflections::get().get_candidates(last_char, next_char) {
            if let Some((len, value)) =
                inflection.find_lemma(&cursor, last_char, &lattice.chars()[end..])
                && let Some(cost) = get_cost(&lattice.chars()[start..end + len], value, true)
            {
                lattice.add_word(start, end + len, cost);
            }
        }
        if !next_char.is_some_and(|c| cursor.step(c)) {
            break;
        }
    }
}
