//! Cursors over the dictionaries that `icu_segmenter` embeds.

use icu_collections::char16trie::Char16TrieCursor;
use icu_provider::prelude::*;
use icu_segmenter::provider::{
    Baked, DictionaryBreakData, SegmenterDictionaryAutoV2, SegmenterDictionaryExtendedV2,
};
use once_cell::race::OnceBox;
use zerotrie::cursor::ZeroTrieSimpleAsciiCursor;

use super::lattice::Cost;
use super::trie::Cursor;

const PAGE_LEN: usize = 64;
/// The pages end with the CJK unified ideographs.
const PAGE_COUNT: usize = 0xA000 / PAGE_LEN;
const THAI_BLOCK_START: u32 = 0xE00;
const THAI_BLOCK_LEN: usize = 0x80;

fn load_dictionary<M>(name: &'static str) -> &'static DictionaryBreakData<'static>
where
    M: DataMarker<DataStruct = DictionaryBreakData<'static>>,
    Baked: DataProvider<M>,
{
    let attributes = DataMarkerAttributes::from_str_or_panic(name);
    let id = DataIdentifierBorrowed::for_marker_attributes(attributes);
    let response = Baked.load(DataRequest { id, ..Default::default() });
    response.ok().and_then(|response| response.payload.get_static()).expect("the data is embedded")
}

/// A cursor over `cjdict`, which has 316,000 Chinese and Japanese words with their costs.
#[derive(Clone)]
pub struct CjCursor(Char16TrieCursor<'static>);

impl CjCursor {
    fn get_root() -> &'static Self {
        static ROOT: OnceBox<CjCursor> = OnceBox::new();
        ROOT.get_or_init(|| match load_dictionary::<SegmenterDictionaryAutoV2>("cjdict") {
            DictionaryBreakData::Char16Trie(trie) => Box::new(Self(trie.cursor())),
            _ => unreachable!("cjdict is a Char16Trie in the pinned release"),
        })
    }

    /// Returns the cursor after `c`, or `None` if no word starts with `c`.
    ///
    /// The root has thousands of children, so its search is the slowest step of a lookup. The results
    /// are cached in pages, which are filled on first use.
    #[inline]
    pub fn start_word(c: char) -> Option<Self> {
        type Page = [Option<CjCursor>; PAGE_LEN];
        static PAGES: [OnceBox<Page>; PAGE_COUNT] = [const { OnceBox::new() }; PAGE_COUNT];
        let search_root = |c| {
            let mut cursor = Self::get_root().clone();
            cursor.step(c).then_some(cursor)
        };
        let (page_index, index) = (c as usize / PAGE_LEN, c as usize % PAGE_LEN);
        let Some(page) = PAGES.get(page_index) else { return search_root(c) };
        let load_entry =
            |index| search_root(char::from_u32((page_index * PAGE_LEN + index) as u32)?);
        page.get_or_init(|| Box::new(std::array::from_fn(load_entry)))[index].clone()
    }
}

impl Cursor for CjCursor {
    type Value = Cost;

    #[inline]
    fn step(&mut self, c: char) -> bool {
        self.0.step(c);
        !self.0.is_empty() || self.0.value().is_some()
    }

    #[inline]
    fn get_value(&self) -> Option<Cost> {
        self.0.value().map(|cost| cost as Cost)
    }
}

/// A cursor over `thaidict`, which has 26,000 words and no costs.
#[derive(Clone)]
pub struct ThaiCursor {
    cursor: ZeroTrieSimpleAsciiCursor<'static>,
    /// The trie's byte for each character of the Thai block.
    alphabet: &'static [Option<u8>; THAI_BLOCK_LEN],
}

impl ThaiCursor {
    pub fn get_root() -> Self {
        type Root = (ZeroTrieSimpleAsciiCursor<'static>, [Option<u8>; THAI_BLOCK_LEN]);
        static ROOT: OnceBox<Root> = OnceBox::new();
        let (cursor, alphabet) = ROOT.get_or_init(|| {
            let dictionary = load_dictionary::<SegmenterDictionaryExtendedV2>("thaidict");
            let DictionaryBreakData::ZeroTrie { alphabet, trie } = dictionary else {
                unreachable!("thaidict is a ZeroTrie in the pinned release")
            };
            let get_byte =
                |index| alphabet.position32(THAI_BLOCK_START + index as u32).map(|byte| byte as u8);
            Box::new((trie.cursor(), std::array::from_fn(get_byte)))
        });
        Self { cursor: cursor.clone(), alphabet }
    }
}

impl Cursor for ThaiCursor {
    type Value = ();

    #[inline]
    fn step(&mut self, c: char) -> bool {
        let index = u32::from(c).wrapping_sub(THAI_BLOCK_START) as usize;
        let Some(&Some(byte)) = self.alphabet.get(index) else { return false };
        self.cursor.step(byte);
        !self.cursor.is_empty()
    }

    #[inline]
    fn get_value(&self) -> Option<()> {
        self.cursor.clone().take_value().map(|_| ())
    }
}
