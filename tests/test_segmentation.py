"""The segmentation of Chinese, Japanese and Thai. The expected words are model-labelled."""

import gzip
import itertools
import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import get_corpus_path

from quickbag import Analyzer, _native
from quickbag._io.documents import require_text


def segment(text, *, revision=2, user_words=(), min_length=1):
    tokenizer = _native.Tokenizer.scripts(
        min_length, segmenter_revision=revision, user_words=user_words
    )
    pipeline = _native.TextPipeline(_native.Normalizer.unicode("lower", "words"), tokenizer)
    return list(pipeline.analyze(_native.Source([text], "text", require_text, 0, None, None)))


@pytest.mark.parametrize(
    "words",
    [
        pytest.param("结婚 的 和 尚未 结婚 的", id="zh-overlap"),
        pytest.param("学生 会 写 文章", id="zh-modal"),
        pytest.param("我们 的 目的 是 学习", id="zh-particle"),
        pytest.param("他 買 了 三百五十 張 票", id="zh-numeral"),
        pytest.param("这 也 是 问题", id="zh-phrase"),
        pytest.param("科瓦爾斯基 來 了", id="zh-transliteration"),
        pytest.param("弟 が みかん と ぶどう を 食べ まし た", id="ja-kana-nouns"),
        pytest.param("子ども が おもちゃ で 遊ん で い た", id="ja-euphonic"),
        pytest.param("会議 が 行わ れ なかっ た", id="ja-irrealis"),
        pytest.param("山 は 高かっ た", id="ja-adjective"),
        pytest.param("彼 は かばん を もっ て いる", id="ja-object-particle"),
        pytest.param("テニス ラケット と オレンジ ジュース", id="ja-katakana-compound"),
        pytest.param("ヴォズニャック が 来 た", id="ja-katakana-name"),
        pytest.param("新 製品 を 再 発行 する", id="ja-prefix"),
        pytest.param("ผม ชอบ อ่าน หนังสือ ที่ บ้าน", id="th-sentence"),
        pytest.param("เด็ก ๆ ไป กรุงเทพฯ", id="th-marks"),
        pytest.param("ปี ๒๕๖๐ นี้", id="th-digits"),
        pytest.param("ภาษา 中文 abc 日本 の", id="mixed-scripts"),
    ],
)
def test_words_are_segmented(words):
    assert segment(words.replace(" ", "")) == words.split()


@pytest.mark.parametrize(
    "words", ["我 喜欢 喝 绿茶 和 咖啡", "猫 が 魚 を 食べ まし た", "ผม ชอบ อ่าน หนังสือ"]
)
def test_long_run_is_segmented_like_its_sentences(words):
    assert segment(words.replace(" ", "") * 500) == words.split() * 500


UNSPACED_TEXT = st.text(
    "的一斯绿𠀀々はっゃんてアッー\u3099\u0301กเแาะำๆฯ๑\u0e31\u0e48\u0e4cລກကកa", max_size=400
)


@given(UNSPACED_TEXT, st.lists(st.text("的绿はアกเa", max_size=3), max_size=3))
def test_words_cover_text_and_keep_their_marks(text, user_words):
    text = "绿" + text
    words = segment(text, user_words=user_words)
    assert "".join(words) == _native.Normalizer.unicode("lower", "words").apply(text)
    assert not [word for word in words if unicodedata.category(word[0]) == "Mn"]


@pytest.mark.parametrize(
    ("user_words", "words"),
    [
        (["欢喝"], "我 喜 欢喝 绿茶"),
        (["机器", "机器学习", "学习方法"], "机器学习 方法"),
        (["t恤", "维生素c"], "买 t恤 和 维生素c"),
        (["维生素", "维生素c"], "维生素 cd"),
        (["t恤"], "shirt 恤"),
        (["ドラえもん"], "ドラえもん を 見る"),
        (["キ"], "キャンプ"),
        (["ชอบอ่าน"], "ผม ชอบอ่าน หนังสือ"),
        (["มา"], "แมว เมา"),
        (["", "cat"], "cats 猫"),
    ],
)
def test_user_words_take_precedence_at_valid_boundaries(user_words, words):
    assert segment(words.replace(" ", ""), user_words=user_words) == words.split()


def test_min_length_applies_to_user_words():
    assert segment("ねこといぬ", user_words=["ねこ", "と", "いぬ"], min_length=2) == [
        "ねこ",
        "いぬ",
    ]


@pytest.mark.timeout(120, method="thread")
@pytest.mark.parametrize("fragment", ["一", "斯", "ー", "ゃ", "เ", "๑", "绿ก", "绿茶", "绿\u0301"])
def test_segmentation_takes_linear_time(fragment):
    text = fragment * 1_000_000
    assert "".join(segment(text, user_words=["绿茶", "一一二"])) == text


@pytest.mark.parametrize("words", ["结婚 的 和尚 未结 婚 的", "部屋 はと て も 広い"])
def test_revision_1_takes_longest_match(words):
    assert segment(words.replace(" ", ""), revision=1) == words.split()


@pytest.mark.parametrize("text", ["ພາສາລາວງາມຫຼາຍ", "ខ្ញុំស្រលាញ់ភាសាខ្មែរ", "မြန်မာဘာသာစကား"])
def test_revisions_agree_on_other_scripts(text):
    words = segment(text)
    assert len(words) > 1
    assert words == segment(text, revision=1)


def test_unknown_revision_raises_value_error():
    with pytest.raises(ValueError, match="segmenter_revision must be 1 or 2; got 0"):
        segment("", revision=0)


def compute_spans(words):
    """Return the offsets of `words` among their letters, marks and digits."""
    lengths = (
        sum(unicodedata.category(c)[0] in "LMN" for c in unicodedata.normalize("NFKD", word))
        for word in words
    )
    return set(itertools.pairwise(itertools.accumulate(filter(None, lengths), initial=0)))


def compute_treebank_f1(language, analyze):
    with gzip.open(get_corpus_path(f"treebanks/{language}.jsonl.gz")) as lines:
        sentences = [json.loads(line) for line in lines]
    match_count = span_count = 0
    for sentence in sentences:
        expected = compute_spans(word for word, _ in sentence["words"])
        actual = compute_spans(analyze(sentence["text"]))
        match_count += len(expected & actual)
        span_count += len(expected) + len(actual)
    return 2 * match_count / span_count


@pytest.mark.parametrize(("language", "min_f1"), [("zh", 0.83), ("ja", 0.90), ("th", 0.81)])
def test_treebank_f1(language, min_f1):
    assert compute_treebank_f1(language, Analyzer(min_length=1)) >= min_f1


@pytest.mark.parametrize(("language", "expected"), [("zh", 0.736), ("ja", 0.759), ("th", 0.743)])
def test_revision_1_keeps_its_treebank_f1(language, expected):
    actual = compute_treebank_f1(language, lambda text: segment(text, revision=1))
    assert actual == pytest.approx(expected, abs=0.001)
