//! Japanese conjugation. The dictionaries hold lemmas (書く), and text holds inflected stems that an
//! auxiliary follows (書い, た).

use once_cell::race::OnceBox;

use super::trie::Cursor;

/// The first characters of the auxiliaries and particles that follow each form.
const AFTER_IRREALIS: &str = "なれせずねぬざん";
const AFTER_CONTINUATIVE: &str = "またなつそやにす";
const AFTER_E_FORM: &str = "ばなまたてず";
const AFTER_VOWEL_STEM: &str = "たてなまらさずつ";

/// For each consonant-stem conjugation: the endings of the lemma, irrealis, continuative,
/// hypothetical, volitional, potential and euphonic forms, and what follows the last.
const CONSONANT_STEMS: [[&str; 8]; 9] = [
    ["う", "わ", "い", "え", "おう", "える", "っ", "たて"],
    ["く", "か", "き", "け", "こう", "ける", "い", "たて"],
    ["ぐ", "が", "ぎ", "げ", "ごう", "げる", "い", "だで"],
    ["す", "さ", "し", "せ", "そう", "せる", "し", "たて"],
    ["つ", "た", "ち", "て", "とう", "てる", "っ", "たて"],
    ["ぬ", "な", "に", "ね", "のう", "ねる", "ん", "だで"],
    ["ぶ", "ば", "び", "べ", "ぼう", "べる", "ん", "だで"],
    ["む", "ま", "み", "め", "もう", "める", "ん", "だで"],
    ["る", "ら", "り", "れ", "ろう", "れる", "っ", "たて"],
];

/// An ending that replaces the last character of a lemma.
pub struct Inflection {
    /// The ending, which is empty for a bare stem.
    ending: Vec<char>,
    lemma_ending: char,
    /// The characters that may follow. If there are none, no hiragana may follow.
    followers: Vec<char>,
}

/// The inflections that may apply, by the hiragana after the stem. The last entry is for any other
/// character, and for the end of the text.
pub struct Inflections(Vec<Vec<Inflection>>);

const HIRAGANA_START: usize = 0x3041;
const HIRAGANA_COUNT: usize = 0x56;

fn get_bucket_index(c: Option<&char>) -> usize {
    c.map_or(HIRAGANA_COUNT, |&c| (c as usize).wrapping_sub(HIRAGANA_START).min(HIRAGANA_COUNT))
}

/// Returns true for the hiragana in which the stem of a vowel-stem verb ends.
pub fn is_i_or_e_kana(c: char) -> bool {
    matches!(c, 'い' | 'き' | 'ぎ' | 'し' | 'じ' | 'ち' | 'に' | 'ひ' | 'び' | 'み' | 'り')
        || matches!(
            c,
            'え' | 'け' | 'げ' | 'せ' | 'ぜ' | 'て' | 'で' | 'ね' | 'へ' | 'べ' | 'め' | 'れ'
        )
}

impl Inflections {
    pub fn get() -> &'static Self {
        static INFLECTIONS: OnceBox<Inflections> = OnceBox::new();
        INFLECTIONS.get_or_init(|| Box::new(Self::build()))
    }

    fn build() -> Self {
        let mut table = Self((0..=HIRAGANA_COUNT).map(|_| Vec::new()).collect());
        for [lemma, a_form, i_form, e_form, volitional, potential, euphonic, after_euphonic] in
            CONSONANT_STEMS
        {
            table.insert(lemma, a_form, AFTER_IRREALIS);
            table.insert(lemma, i_form, AFTER_CONTINUATIVE);
            table.insert(lemma, i_form, "");
            table.insert(lemma, e_form, AFTER_E_FORM);
            table.insert(lemma, volitional, "とか");
            table.insert(lemma, volitional, "");
            table.insert(lemma, potential, "とかこのよ");
            table.insert(lemma, potential, "");
            table.insert(lemma, euphonic, after_euphonic);
        }
        // 行く and its compounds are irregular.
        table.insert("く", "っ", "たて");
        // Vowel-stem verbs.
        table.insert("る", "", AFTER_VOWEL_STEM);
        table.insert("る", "", "");
        table.insert("る", "よう", "とか");
        // Adjectives.
        table.insert("い", "く", "なてはもしすさあ");
        table.insert("い", "く", "");
        table.insert("い", "かっ", "た");
        table.insert("い", "けれ", "ば");
        table.insert("い", "", "さそす");
        table
    }

    fn insert(&mut self, lemma_ending: &str, ending: &str, followers: &str) {
        let (ending, followers): (Vec<_>, Vec<_>) =
            (ending.chars().collect(), followers.chars().collect());
        let keys = match (ending.first(), followers.is_empty()) {
            (None, false) => followers.iter().map(Some).collect(),
            (first, _) => vec![first],
        };
        for (key, lemma_ending) in keys.into_iter().zip(lemma_ending.chars().cycle()) {
            let (ending, followers) = (ending.clone(), followers.clone());
            self.0[get_bucket_index(key)].push(Inflection { ending, lemma_ending, followers });
        }
    }

    /// Returns the inflections that may follow a stem that ends in `last_char`.
    #[inline]
    pub fn get_candidates(&self, last_char: char, next_char: Option<char>) -> &[Inflection] {
        let index = get_bucket_index(next_char.as_ref());
        // Without hiragana after it, a stem can only be that of a vowel-stem verb.
        if index == HIRAGANA_COUNT && !is_i_or_e_kana(last_char) { &[] } else { &self.0[index] }
    }
}

impl Inflection {
    /// Returns the length of the ending and the lemma's value, if `rest` starts with this inflection
    /// of the stem at `cursor`. `last_char` is the stem's last character.
    #[inline]
    pub fn find_lemma<C: Cursor>(
        &self,
        cursor: &C,
        last_char: char,
        rest: &[char],
    ) -> Option<(usize, C::Value)> {
        let Self { ending, lemma_ending, followers } = self;
        let is_allowed = match rest.get(ending.len()) {
            Some(c) if !followers.is_empty() => followers.contains(c),
            next => followers.is_empty() && get_bucket_index(next) == HIRAGANA_COUNT,
        };
        if !is_allowed || !rest.iter().take(ending.len()).eq(ending) {
            return None;
        }
        // A bare verb stem ends in an i or e sound, or in Han (見, た).
        let is_verb_stem = ending.is_empty() && *lemma_ending == 'る';
        if is_verb_stem && !is_i_or_e_kana(last_char) && !super::is_han(last_char) {
            return None;
        }
        let mut lemma = cursor.clone();
        lemma.step(*lemma_ending).then(|| Some((ending.len(), lemma.get_value()?)))?
    }
}
