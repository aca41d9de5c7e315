//! Every instruction set runs the same cases against a scalar reference.

use std::sync::Mutex;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::base::buffer::Buffer;
use crate::base::ragged::Ragged;
use crate::base::span::Span;
use crate::base::text::SEPARATOR;

pub fn for_each_level(check: impl Fn()) {
    static LEVEL_LOCK: Mutex<()> = Mutex::new(());
    let _guard = LEVEL_LOCK.lock();
    for name in list_level_names() {
        set_level(name).unwrap();
        check();
    }
}

fn pad_keys(keys: &[u32]) -> Vec<u32> {
    keys.iter().copied().chain([7; SORT_PADDING]).collect()
}

fn assert_sort_matches_std(keys: &[u32]) {
    let mut expected = keys.to_vec();
    expected.sort_unstable();
    for_each_level(|| {
        let mut out = vec![7; get_sort_capacity(keys.len())];
        dispatch!(simd => sort(simd, &pad_keys(keys), keys.len(), &mut out));
        assert_eq!(out[..keys.len()], expected);
    });
}

#[test]
fn sort_matches_std_across_lengths() {
    for len in (0..600).chain((600..9000).step_by(61)).chain([81_921, 131_072, 140_000]) {
        let keys: Vec<u32> = (0..len).map(|i: u32| (i ^ len).wrapping_mul(0x9E37_79B9)).collect();
        assert_sort_matches_std(&keys);
    }
}

pub fn any_keys() -> impl Strategy<Value = Vec<u32>> {
    let key = || prop_oneof![0..5u32, any::<u32>(), Just(u32::MAX)];
    prop_oneof![vec(key(), 0..4), vec(key(), 0..300), vec(any::<u32>(), 0..300)]
}

pub fn make_proptest_config() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(make_proptest_config())]

    #[test]
    fn sort_matches_std(keys in any_keys()) {
        assert_sort_matches_std(&keys);
    }

    #[test]
    fn hash_matches_murmur3_crate(terms in vec(vec(any::<u8>(), 0..70), 0..1200)) {
        let text = [terms.concat(), vec![1; crate::base::span::WINDOW_BYTES]].concat();
        let mut end = 0;
        let spans: Vec<_> = terms.iter().map(|term| {
            end += term.len();
            Span::new(end - term.len(), end)
        }).collect();
        let expected: Vec<_> =
            terms.iter().map(|term| ::murmur3::murmur3_32(&mut &term[..], 0).unwrap()).collect();
        for_each_level(|| {
            let mut hashes = vec![0; spans.len()];
            hash_murmur3(&text, &spans, &mut hashes);
            assert_eq!(hashes, expected);
        });
    }

    #[test]
    fn scan_runs_matches_scalar_reference(
        rows in vec(vec(prop_oneof![Just('a'), Just(' '), Just('…'), any::<char>()], 0..90), 1..40),
        members in vec(0..128u8, 0..90),
        start in 0..70usize,
        skip_single: bool,
    ) {
        let is_member =
            |c: &char| if c.is_ascii() { members.contains(&(*c as u8)) } else { *c != '…' };
        let (mut text, mut ends, mut expected) = (vec![b'a'; start], Vec::new(), Vec::new());
        for row in &rows {
            let mut spans = Vec::new();
            for run in row.chunk_by(|a, b| is_member(a) == is_member(b)) {
                let offset = text.len();
                run.iter().for_each(|&c| match c {
                    '…' => text.push(SEPARATOR),
                    _ => text.extend(c.to_string().bytes()),
                });
                if is_member(&run[0]) && run.len() > usize::from(skip_single) {
                    spans.push(Span::new(offset, text.len()));
                }
            }
            expected.push(spans);
            ends.push(text.len());
            text.push(SEPARATOR);
        }
        for_each_level(|| {
            let (mut text, mut spans) = (Buffer::from(text.clone()), Ragged::default());
            text.spare_mut(100).unwrap().fill(0x83);
            let class = ByteClass::new(&members);
            scan_runs(&class, skip_single, &mut text, (start, &ends), &mut spans).unwrap();
            assert_eq!(spans.rows().collect::<Vec<_>>(), expected);
        });
    }

    #[test]
    fn decode_utf8_matches_std(chars in vec(any::<char>(), 0..100), ascii in 0..80usize) {
        let text: String = std::iter::repeat_n('a', ascii).chain(chars).collect();
        for_each_level(|| {
            let mut codes = Buffer::default();
            decode_utf8(text.as_bytes(), &mut codes).unwrap();
            assert_eq!(*codes, text.chars().map(u32::from).collect::<Vec<_>>());
        });
    }
}

#[test]
fn gather_panics_on_out_of_bounds_window() {
    let text = [0; 40];
    for_each_level(|| {
        for (lane, start) in
            (0..gather::GROUP_LEN).flat_map(|lane| [(lane, 24), (lane, 25), (lane, u32::MAX)])
        {
            let mut spans = [Span::default(); gather::GROUP_LEN];
            spans[lane] = Span { start, end: start };
            let result = std::panic::catch_unwind(|| {
                hash_murmur3(&text, &spans, &mut [0; gather::GROUP_LEN])
            });
            assert_eq!(result.is_ok(), start == 24);
        }
    });
}
