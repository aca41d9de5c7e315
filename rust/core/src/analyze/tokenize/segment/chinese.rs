//! Candidate words in Han text: dictionary words, numerals and transliterated names.

use once_cell::race::OnceBox;

use super::dictionaries::CjCursor;
use super::lattice::{Cost, Lattice, UnknownWord};
use super::trie::{Cursor, iter_list_lines};

const UNKNOWN_CHAR_COST: Cost = 160;
/// Most words have two characters, so two rare characters are more likely one unknown word.
const UNKNOWN_PAIR_COST: Cost = 160;
const SUFFIX_COST: Cost = 50;
const NAME_INITIAL_COST: Cost = 70;
const NAME_CHAR_COST: Cost = 30;
const NUMERAL_INITIAL_COST: Cost = 30;
const NUMERAL_CHAR_COST: Cost = 10;
/// The dictionary lists frequent phrases as words.
const PHRASE_PENALTY: Cost = 60;
/// Splits a final particle from a verb (说的), and leaves frequent words whole (目的).
const PARTICLE_PENALTY: Cost = 25;

const UNIFIED_BLOCK_START: usize = 0x4E00;
const UNIFIED_BLOCK_LEN: usize = 0x5200;

/// The classes in `chinese.txt`.
#[derive(Clone, Copy)]
enum CharClass {
    Numeral,
    Determiner,
    Classifier,
    Transliteration,
    Suffix,
    PhraseStart,
    PhraseEnd,
}

/// A bit set of classes for each CJK unified ideograph.
struct CharClasses(Vec<u8>);

impl CharClasses {
    fn get() -> &'static Self {
        static CLASSES: OnceBox<CharClasses> = OnceBox::new();
        CLASSES.get_or_init(|| {
            let mut masks = vec![0; UNIFIED_BLOCK_LEN];
            for line in iter_list_lines(include_str!("chinese.txt")) {
                let (class, chars) = match line.split_once(' ') {
                    Some(("numeral", chars)) => (CharClass::Numeral, chars),
                    Some(("determiner", chars)) => (CharClass::Determiner, chars),
                    Some(("classifier", chars)) => (CharClass::Classifier, chars),
                    Some(("transliteration", chars)) => (CharClass::Transliteration, chars),
                    Some(("suffix", chars)) => (CharClass::Suffix, chars),
                    Some(("phrase-start", chars)) => (CharClass::PhraseStart, chars),
                    Some(("phrase-end", chars)) => (CharClass::PhraseEnd, chars),
                    _ => unreachable!("chinese.txt has no class for {line:?}"),
                };
                for c in chars.chars() {
                    masks[c as usize - UNIFIED_BLOCK_START] |= 1 << class as u8;
                }
            }
            Box::new(Self(masks))
        })
    }

    #[inline]
    fn contains(&self, class: CharClass, c: char) -> bool {
        let mask = self.0.get((c as usize).wrapping_sub(UNIFIED_BLOCK_START));
        mask.is_some_and(|mask| mask & 1 << class as u8 != 0)
            || c == '〇' && matches!(class, CharClass::Numeral)
    }

    /// Returns true for two function words (也是), or for a quantity with a classifier (三个, 这种).
    #[inline]
    fn is_phrase(&self, word: &[char]) -> bool {
        if let &[first, second] = word
            && self.contains(CharClass::PhraseStart, first)
            && self.contains(CharClass::PhraseEnd, second)
        {
            return true;
        }
        let [quantity @ .., last] = word else { return false };
        let is_quantity = |&c: &char| {
            self.contains(CharClass::Numeral, c) || self.contains(CharClass::Determiner, c)
        };
        !quantity.is_empty()
            && self.contains(CharClass::Classifier, *last)
            && quantity.iter().all(is_quantity)
    }
}

#[inline]
fn add_dictionary_word(
    lattice: &mut Lattice,
    classes: &CharClasses,
    start: usize,
    end: usize,
    cost: Cost,
) {
    let penalty = match &lattice.chars()[start..end] {
        [_] => return lattice.add_word(start, end, cost),
        word if classes.is_phrase(word) => PHRASE_PENALTY,
        [.., '的' | '了'] => PARTICLE_PENALTY,
        &[first, _, _] if classes.contains(CharClass::PhraseStart, first) => PHRASE_PENALTY,
        _ => 0,
    };
    lattice.add_word(start, end, cost + penalty);
    if lattice.chars().get(end).is_some_and(|&c| classes.contains(CharClass::Suffix, c)) {
        lattice.add_word(start, end + 1, cost + penalty + SUFFIX_COST);
    }
}

pub fn add_candidates(lattice: &mut Lattice) {
    let classes = CharClasses::get();
    let (mut name, mut numeral) = (UnknownWord::NONE, UnknownWord::NONE);
    for start in 0..lattice.chars().len() {
        if !lattice.can_start_word(start) {
            (name, numeral) = (UnknownWord::NONE, UnknownWord::NONE);
            continue;
        }
        lattice.add_character(start, UNKNOWN_CHAR_COST);
        if start + 2 <= lattice.chars().len() {
            lattice.add_word(start, start + 2, UNKNOWN_PAIR_COST);
        }
        if let Some(mut cursor) = CjCursor::start_word(lattice.chars()[start]) {
            for end in start + 1.. {
                if let Some(cost) = cursor.get_value() {
                    add_dictionary_word(lattice, classes, start, end, cost);
                }
                if !lattice.chars().get(end).is_some_and(|&c| cursor.step(c)) {
                    break;
                }
            }
        }
        for (word, class, initial_cost, char_cost) in [
            (&mut name, CharClass::Transliteration, NAME_INITIAL_COST, NAME_CHAR_COST),
            (&mut numeral, CharClass::Numeral, NUMERAL_INITIAL_COST, NUMERAL_CHAR_COST),
        ] {
            if classes.contains(class, lattice.chars()[start]) {
                word.offer_start(lattice, start, initial_cost);
                word.extend(char_cost);
                word.add_to(lattice, start + 1, 0);
            } else {
                *word = UnknownWord::NONE;
            }
        }
    }
}
