"""`SearchIndex` against bm25s, scikit-learn's tf-idf, and a fresh index."""

import copy
import dataclasses
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from corpora import PARAGRAPHS
from processes import linux_only, run_python
from sklearn.feature_extraction.text import TfidfVectorizer

import quickbag
from quickbag import Analyzer, ModelFileError, SearchIndex, _native
from quickbag._model.records import read_record, write_record
from quickbag._text import languages

DOCS = ["red apples", "green apples and pears", "red wine", ""]
parametrize_scoring = pytest.mark.parametrize("scoring", ["bm25", "cosine"])


def make_docs(rng, count, mean_length, term_count=400):
    """Return documents of Zipf-distributed words."""
    lengths = rng.geometric(1 / (mean_length + 1), count) - 1
    words = [f"w{term}" for term in (term_count ** rng.random(lengths.sum())).astype(int).tolist()]
    ends = lengths.cumsum().tolist()
    return [" ".join(words[start:end]) for start, end in zip([0, *ends], ends, strict=False)]


def assert_matches_scores(hits, expected, k):
    """`expected` has a score for each query and document. Ties may be broken by rounding."""
    for query, scores in enumerate(expected):
        actual = hits[hits.query == query]
        best = np.sort(scores[scores > 0])[::-1][:k]
        np.testing.assert_allclose(actual.score, best, rtol=1e-9)
        np.testing.assert_allclose(actual.score, scores[actual.document], rtol=1e-9)
    order = np.lexsort((hits.document, -hits.score, hits.query))
    np.testing.assert_array_equal(order, np.arange(len(hits)))


@pytest.mark.parametrize(("k1", "b"), [(1.5, 0.75), (0.9, 0), (2, 1), (0, 0.5)])
@pytest.mark.parametrize(("document_count", "mean_length"), [(12, 5), (1500, 20)])
def test_bm25_matches_bm25s(document_count, mean_length, k1, b):
    bm25s = pytest.importorskip("bm25s")
    rng = np.random.default_rng(document_count)
    docs, queries = make_docs(rng, document_count, mean_length), make_docs(rng, 30, 6, 600)
    reference = bm25s.BM25(k1=k1, b=b, method="lucene", dtype="float64")
    reference.index([doc.split() for doc in docs], show_progress=False)
    expected = [reference.get_scores([*query.split(), "unknown"]) for query in queries]
    index = SearchIndex(k1=k1, b=b).add(docs)
    for k in (1, 10, 200):
        assert_matches_scores(index.search(queries, k), expected, k)


@pytest.mark.parametrize(("document_count", "mean_length"), [(12, 5), (1500, 20), (40_000, 2)])
def test_cosine_matches_tfidf_with_unknown_terms_in_the_norm(document_count, mean_length):
    rng = np.random.default_rng(document_count)
    docs, queries = make_docs(rng, document_count, mean_length), make_docs(rng, 30, 6, 600)
    vectorizer = TfidfVectorizer(vocabulary=[f"w{term}" for term in range(600)]).fit(docs)
    expected = (vectorizer.transform(queries) @ vectorizer.transform(docs).T).toarray()
    assert_matches_scores(SearchIndex(scoring="cosine").add(docs).search(queries), expected, 10)


def test_cosine_of_identical_text_is_exactly_one():
    docs = [doc for doc in PARAGRAPHS[:300] if Analyzer()(doc)]
    hits = SearchIndex(scoring="cosine").add(docs).search(docs, k=1, threshold=1)
    assert hits.score.tolist() == [1.0] * len(docs)


@parametrize_scoring
@pytest.mark.parametrize("seed", range(4))
def test_changed_index_equals_fresh_index(scoring, seed):
    rng = np.random.default_rng(seed)
    current = dict(enumerate(make_docs(rng, 1200, 8)))
    index, next_id = SearchIndex(scoring=scoring).add(current.values()), len(current)
    for _ in range(30):
        count = rng.choice([1, 10, 20, 40, 900], p=[0.2, 0.25, 0.3, 0.2, 0.05])
        if rng.random() < 0.4:
            removed = rng.permutation(list(current))[:count]
            index.remove(removed)
            current = {key: current[key] for key in sorted(current.keys() - removed.tolist())}
        else:
            # Other lengths and other frequent terms move the statistics of the old documents.
            topic = f" w{rng.integers(100, 110)}"
            docs = [doc + topic for doc in make_docs(rng, count, rng.choice([1, 30]), 3000)]
            index.add(docs)
            current |= dict(enumerate(docs, next_id))
            next_id += count
        fresh = SearchIndex(scoring=scoring).add(current.values(), current)
        queries = make_docs(rng, 40, 3)
        assert index.ids.tolist() == list(current)
        assert len(index) == len(current)
        assert index.search(queries, 3).tolist() == fresh.search(queries, 3).tolist()


@pytest.mark.parametrize(
    ("scoring", "docs", "added", "query"),
    [
        # A higher mean length favors the long document.
        ("bm25", ["a x", "a a y y y"], ["z " * 450], "a"),
        # A lower idf of y shrinks the norm of the second document.
        ("cosine", ["a x x", "a y y y"], ["y"] * 150, "a"),
    ],
)
def test_changed_statistics_reorder_indexed_documents(scoring, docs, added, query):
    docs = [*docs[:1] * 3, docs[1], *["p q r"] * 1200, *["p q"] * 200]
    index = SearchIndex(scoring=scoring).add(docs)
    assert index.search(query, 1).document == [0]
    assert index.add(added).search(query, 1).document == [3]


@parametrize_scoring
@pytest.mark.parametrize("allowed_count", [0, 3, 40, 1500])
def test_filter_and_threshold_select_from_all_hits(scoring, allowed_count):
    rng = np.random.default_rng(allowed_count)
    index = SearchIndex(scoring=scoring).add(make_docs(rng, 2000, 10))
    allowed_ids = rng.integers(0, 2000, allowed_count).repeat(2)
    for query in ("w1", "w2 w7 w90", "w300 w301"):
        hits = index.search(query, k=None, threshold=0)
        threshold = hits.score[len(hits) // 3]
        assert (
            index.search(query, None, threshold).tolist() == hits[hits.score >= threshold].tolist()
        )
        expected = hits[np.isin(hits.document, allowed_ids)][:5]
        assert index.search(query, 5, allowed_ids=allowed_ids).tolist() == expected.tolist()


@parametrize_scoring
def test_result_is_independent_of_threads_and_instruction_set(scoring, tmp_path):
    default_level, results = _native.get_simd_level(), []
    try:
        for thread_count, level in enumerate(_native.list_simd_levels(), 1):
            _native.set_simd_level(level)
            with quickbag.config_context(n_threads=thread_count):
                index = SearchIndex(scoring=scoring).add(PARAGRAPHS * 2)
                index.save(tmp_path / "index.qb")
                hits = index.search(PARAGRAPHS[:100]).tolist()
            results.append((hits, (tmp_path / "index.qb").read_bytes()))
    finally:
        _native.set_simd_level(default_level)
    assert all(result == results[0] for result in results)


@parametrize_scoring
def test_query_without_a_known_term_has_no_hits(scoring):
    index = SearchIndex(scoring=scoring)
    assert index.search("red").tolist() == []
    index.add(DOCS).remove([2])
    assert index.search(["zzz", "", "wine"]).tolist() == []
    assert index.search([]).dtype.names == ("query", "document", "score")


@pytest.mark.parametrize(
    ("docs", "query"),
    [
        (["我喜欢咖啡", "我喜欢喝绿茶"], "绿茶"),
        (["मेरा नाम", "हिन्दी भाषा"], "हिन्दी"),
        (["vitamin a", "C"], "c"),
    ],
)
def test_default_analyzer_finds_words_in_any_script(docs, query):
    assert SearchIndex().add(docs).search(query).document.tolist() == [1]


@pytest.mark.parametrize(
    "analyzer",
    [Analyzer(ngram_range=(1, 3), stem=True), Analyzer(unit="char_wb", ngram_range=(2, 3))],
)
def test_analyzer_gives_the_scores_of_its_terms(analyzer):
    docs, queries = [*PARAGRAPHS[:60], "long text " * 40_000], [*PARAGRAPHS[55:65], "long text"]
    actual = SearchIndex(analyzer).add(docs[:30]).add(docs[30:]).search(queries)
    expected = SearchIndex(list).add(analyzer.tokenize(docs)).search(analyzer.tokenize(queries))
    assert actual.tolist() == expected.tolist()


def test_later_edits_to_the_analyzer_do_not_reach_the_index():
    analyzer = Analyzer(stop_words=["and"])
    index = SearchIndex(analyzer).add(DOCS)
    analyzer.stop_words.append("red")
    analyzer.set_params(stem=True)
    assert copy.copy(index).search("red apples").document.tolist() == [0, 2, 1]


@pytest.mark.parametrize("ids", [[7, -2, 1 << 62, 0], [3, 4, 8, 9], ["b", "a", "\ud800", ""]])
@pytest.mark.parametrize("container", [list, np.array, iter, dict.fromkeys])
def test_user_ids_identify_documents(ids, container):
    index = SearchIndex().add(DOCS, container(ids))
    assert index.search("red").document.tolist() == [ids[0], ids[2]]
    assert index.search("red", allowed_ids=container(ids[1:])).document.tolist() == [ids[2]]
    assert ids[0] not in index.remove(ids[0])
    assert ids[0] in index.add(["red wine"], ids[:1])
    assert index.search("wine").document.tolist() == [ids[2], ids[0]]


def test_default_ids_are_never_reused():
    index = SearchIndex().add(DOCS).add(["plums"], [10])
    restored = pickle.loads(pickle.dumps(index.remove(index.ids)))
    assert restored.add(["figs"]).ids.tolist() == [11]


@pytest.mark.parametrize(
    ("method", "arguments", "error", "message"),
    [
        ("add", (["a", None],), ValueError, "row 1 is missing"),
        ("add", ("one text",), ValueError, "string object received"),
        ("add", ({"id": "text"},), TypeError, "docs is a mapping"),
        ("add", ({"a", "b"}, [8, 9]), TypeError, "neither may be a set"),
        ("add", (["a", "b"], {8, 9}), TypeError, "neither may be a set"),
        ("search", (None,), TypeError, "queries must be a str"),
        ("add", (["a", "b"], [9]), ValueError, r"len\(ids\) is 1, but there are 2 documents"),
        ("add", (["a", "b"], [9, 9]), ValueError, "9 more than once"),
        ("add", (["a", "b"], [9, 1]), ValueError, "ID 1 is already in the index"),
        ("add", (["a"], ["x"]), TypeError, "must be integers"),
        ("add", (["a", "b"], [9, "x"]), TypeError, "got int and str"),
        ("add", (["a"], [1 << 63]), ValueError, "outside int64"),
        ("remove", ([0, 9, -1],), ValueError, "not in the index: 9 and 1 more"),
        ("remove", (["0"],), ValueError, "not in the index: '0'"),
        ("search", ("red", 10, None, [9]), ValueError, "allowed_ids has IDs that are not in"),
        ("search", ("red", 10, None, np.ones(4, bool)), TypeError, "got bool"),
        ("search", ("red", -1), ValueError, "k must be a non-negative integer"),
        ("search", (["red", np.nan],), ValueError, "row 1 is missing"),
    ],
)
def test_invalid_call_raises_and_changes_nothing(method, arguments, error, message):
    index = SearchIndex().add(DOCS)
    expected = index.search(DOCS).tolist()
    with pytest.raises(error, match=message):
        getattr(index, method)(*arguments)
    assert index.search(DOCS).tolist() == expected
    assert index.add(["figs"]).ids.tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    "parameters", [{"scoring": "tfidf"}, {"k1": -1}, {"k1": np.nan}, {"b": 2}, {"analyzer": "word"}]
)
def test_invalid_parameter_is_named(parameters):
    with pytest.raises((ValueError, TypeError), match=f"{next(iter(parameters))} must be"):
        SearchIndex(**parameters)


@parametrize_scoring
@pytest.mark.parametrize("make_id", [int, str])
def test_saved_and_pickled_indexes_give_equal_hits(scoring, make_id, tmp_path):
    index = SearchIndex(Analyzer(stem=True, stop_words=True), scoring=scoring, k1=1.2, b=0.5)
    index.add(PARAGRAPHS[:200], map(make_id, range(200))).remove(map(make_id, range(0, 200, 7)))
    quickbag.save(index, tmp_path / "index.qb")
    indexes = [index, quickbag.load(tmp_path / "index.qb"), pickle.loads(pickle.dumps(index))]
    expected, *actual = (
        each.add(PARAGRAPHS[200:201], [make_id(0)]).search(PARAGRAPHS[190:210]).tolist()
        for each in indexes
    )
    assert actual == [expected, expected]


def test_pickle_of_a_newer_version_is_refused():
    state = SearchIndex().__getstate__() | {"version": 2}
    with pytest.raises(ValueError, match=r"has version 2.*A newer quickbag"):
        SearchIndex().__setstate__(state)


def test_loaded_index_keeps_its_stop_list(tmp_path, monkeypatch):
    SearchIndex(Analyzer(stop_words=True)).add(DOCS).save(tmp_path / "index.qb")
    monkeypatch.setattr(languages, "load_stop_list", lambda *_: frozenset({"red"}))
    index = quickbag.load(tmp_path / "index.qb").add(["and the", "red"])
    assert index.search(["and the", "red"], k=1).document.tolist() == [5]


def test_loading_and_searching_import_neither_sklearn_nor_scipy(tmp_path):
    SearchIndex(Analyzer(stem=True, stop_words=True)).add(DOCS).save(tmp_path / "index.qb")
    code = f"""
        import sys, quickbag
        index = quickbag.load({str(tmp_path / "index.qb")!r}).add(["a pear"])
        quickbag.SearchIndex().add(["text"]).search("text")
        print(index.search("pear").document.tolist(), {{"sklearn", "scipy"}} & sys.modules.keys())
    """
    assert run_python(code) == "[4, 1] set()"


@pytest.mark.parametrize("analyzer", [str.split, Analyzer(preprocessor=str.lower)])
def test_callable_can_be_pickled_but_not_saved(analyzer, tmp_path):
    index = pickle.loads(pickle.dumps(SearchIndex(analyzer).add(DOCS)))
    assert index.search("wine").document.tolist() == [2]
    with pytest.raises(ValueError, match="Python code"):
        index.save(tmp_path / "index.qb")


@pytest.mark.parametrize(
    ("name", "corrupt"),
    [
        ("columns_", lambda columns: columns + 1),
        ("columns_", lambda columns: columns[::-1].copy()),
        ("columns_", lambda columns: columns[:-1]),
        ("counts_", lambda counts: counts * 0),
        ("counts_", lambda counts: counts * np.nan),
        ("counts_", lambda counts: np.full(len(counts), 0xFFFF_FFFF, np.uint32)),
        ("entry_counts_", lambda counts: counts * 2),
        ("entry_counts_", lambda counts: counts * 0),
        ("ids_", lambda ids: ids * 0),
        ("ids_", lambda ids: ids[1:]),
        ("next_id_", str),
        ("vocabulary_", len),
    ],
)
def test_inconsistent_file_raises_model_file_error(name, corrupt, tmp_path):
    SearchIndex().add(DOCS).save(path := tmp_path / "index.qb")
    record = read_record(path)
    attributes = {**record.attributes, name: corrupt(record.attributes[name])}
    write_record(dataclasses.replace(record, attributes=attributes), path)
    with pytest.raises(ModelFileError, match="is corrupt"):
        quickbag.load(path)


def test_threads_search_while_another_adds_and_removes():
    """Each document holds its ID as a term, and the writer keeps an even number of them."""
    index = SearchIndex().add(["all d0", "all d1"])

    def change_index():
        for first in range(2, 600, 2):
            index.add([f"all d{first + i} " + "filler " * 400 for i in (0, 1)])
            if first > 40:
                index.remove([first - 42, first - 41])

    def search_index():
        while True:
            hits = index.search(["all", *(f"d{i}" for i in range(600))], k=1000)
            documents, own_hits = hits.document[hits.query == 0], hits[hits.query > 0]
            assert len(documents) % 2 == 0
            assert sorted(documents) == own_hits.document.tolist() == (own_hits.query - 1).tolist()
            if writer.done():
                return

    with ThreadPoolExecutor(3) as pool:
        writer = pool.submit(change_index)
        for future in [pool.submit(search_index), pool.submit(search_index), writer]:
            future.result(timeout=120)


@parametrize_scoring
@pytest.mark.timeout(60)
def test_single_changes_do_not_rebuild_a_large_index(scoring):
    index = SearchIndex(scoring=scoring).add([f"a b c d e f g h n{i}" for i in range(200_000)])
    for i in range(2000):
        hits = index.add([f"new{i} a"]).remove(i).search(f"new{i}")
        assert hits.document.tolist() == [200_000 + i]


@linux_only
def test_keyboard_interrupt_stops_a_batch_and_leaves_the_index_usable():
    code = """
        import os, signal, threading, quickbag
        index = quickbag.SearchIndex().add(["same words"] * 100_000)
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            index.search(["same"] * 1_000_000)
        except KeyboardInterrupt:
            print(index.add(["other"]).search("other").document)
    """
    assert run_python(code, timeout=60) == "[100000]"
