//! A trie of characters for short word lists, and the cursor that it shares with ICU's tries.

use foldhash::HashMap;

use crate::base::alloc;
use crate::{Error, Result};

/// A prefix in a trie.
pub trait Cursor: Clone {
    type Value;

    /// Appends `c` to the prefix. After it returns false, no word has the prefix, and the cursor must
    /// not be used.
    fn step(&mut self, c: char) -> bool;

    /// Returns the value of the prefix, if it is a word.
    fn get_value(&self) -> Option<Self::Value>;
}

pub struct WordTrie<V> {
    children: HashMap<(u32, char), u32>,
    /// The value of each node. Node 0 is the root.
    values: Vec<Option<V>>,
}

impl<V: Copy> WordTrie<V> {
    pub fn new<'a>(words: impl IntoIterator<Item = (&'a str, V)>) -> Result<Self> {
        let (mut children, mut values) = (HashMap::default(), vec![None]);
        for (word, value) in words {
            children.try_reserve(word.len()).map_err(|_| Error::OutOfMemory)?;
            let mut node = 0;
            for c in word.chars() {
                let new_node = u32::try_from(values.len()).map_err(|_| Error::OutOfMemory)?;
                node = *children.entry((node, c)).or_insert(new_node);
                if node == new_node {
                    alloc::push(&mut values, None)?;
                }
            }
            values[node as usize] = Some(value);
        }
        Ok(Self { children, values })
    }

    pub fn is_empty(&self) -> bool {
        self.children.is_empty()
    }

    pub fn cursor(&self) -> WordCursor<'_, V> {
        WordCursor { trie: self, node: 0 }
    }
}

#[derive(Clone)]
pub struct WordCursor<'a, V> {
    trie: &'a WordTrie<V>,
    node: u32,
}

impl<V: Copy> Cursor for WordCursor<'_, V> {
    type Value = V;

    #[inline]
    fn step(&mut self, c: char) -> bool {
        self.trie.children.get(&(self.node, c)).map(|&child| self.node = child).is_some()
    }

    #[inline]
    fn get_value(&self) -> Option<V> {
        self.trie.values[self.node as usize]
    }
}

/// Returns the lines of an embedded word list, without comments and empty lines.
pub fn iter_list_lines(list: &str) -> impl Iterator<Item = &str> {
    list.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}
