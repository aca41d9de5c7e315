"""Caches, overrides and checkpoints follow the current parameters."""

import copy
import gc
import pickle
import re
import weakref
from collections import UserDict
from functools import partial

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from reference import PARAGRAPHS, assert_same_matrix, assert_same_model, run_python
from sklearn.feature_extraction import FeatureHasher, text

import quickbag
from quickbag import Analyzer, CountVectorizer, TextStats, TfidfVectorizer

DOCS = ["zz yy aa", "yy mm", "aa yy yy"]


def test_text_stats_follows_every_kind_of_edit():
    mapping, entries, known = {"hound": "dog"}, ["dog"], {"dog"}
    stats = TextStats(
        analyzer=Analyzer(map_token=mapping), vocabulary=known, word_lists={"a": entries}
    )

    def count_unknown_and_hits():
        return stats.transform(["hound cats bird"])[0, -2:].tolist()

    assert count_unknown_and_hits() == [2, 1]
    entries[0] = "cat"
    known.add("bird")
    assert count_unknown_and_hits() == [1, 0]
    stats.analyzer.stem = True
    assert count_unknown_and_hits() == [1, 1]
    stats.word_lists = {"b": ["hound", "bird"]}
    assert count_unknown_and_hits() == [1, 2]
    mapping["hound"] = "wolf"
    assert count_unknown_and_hits() == [2, 2]


def test_overlapping_word_lists_each_count_a_term():
    stats = TextStats(word_lists={"a": ["xx", "yy"], "b": [], "c": ["yy", "zz"], "d": ["yy"]})
    assert stats.transform(["yy xx yy", "", "zz"])[:, -4:].tolist() == [
        [3, 0, 2, 2],
        [0] * 4,
        [0, 0, 1, 0],
    ]


@pytest.mark.parametrize("mapping_type", [dict, UserDict])
def test_map_token_follows_replaced_keys(mapping_type):
    for generation in range(20):
        mapping = mapping_type({f"Old{generation}": "first", "last": "kept"})
        analyzer = Analyzer(map_token=mapping)
        assert analyzer(f"old{generation} new") == ["first", "new"]
        del mapping[f"Old{generation}"], mapping["last"]
        mapping.update(New="second", last="kept")
        assert analyzer(f"old{generation} new") == [f"old{generation}", "second"]


class OpaqueCallable:
    """Its identity is all that may be used."""

    def __init__(self, function):
        self.function = function

    def __call__(self, argument):
        return self.function(argument)

    def fail(self, *_):
        raise AssertionError("a callable was inspected")

    __bool__ = __len__ = __iter__ = __eq__ = __hash__ = fail


def test_analyzer_uses_only_the_identity_of_callables():
    analyzer = Analyzer(
        preprocessor=OpaqueCallable(str.strip),
        tokenizer=OpaqueCallable(lambda doc: doc.split(";")),
        map_token=OpaqueCallable(str.upper),
        stop_words=["cc"],
    )
    assert analyzer(" aa bb;cc;dd ") == ["AA BB", "DD"]
    analyzer.tokenizer = OpaqueCallable(str.split)
    assert analyzer(" aa bb;cc;dd ") == ["AA", "BB;CC;DD"]


def test_pipeline_cache_keeps_no_callable_or_estimator_alive():
    class Subclass(CountVectorizer):
        def decode(self, doc):
            return doc

    tokenizer = OpaqueCallable(str.split)
    vectorizer = Subclass(analyzer=Analyzer(tokenizer=tokenizer, stop_words=True)).fit(DOCS)
    references = weakref.ref(tokenizer), weakref.ref(vectorizer)
    del tokenizer, vectorizer
    gc.collect()
    assert [reference() is None for reference in references] == [True, True]


def make_subclass(base, hook):
    class LimitFeatures(base):
        def _limit_features(self, X, vocabulary, high=None, low=None, limit=None):
            return super()._limit_features(X, vocabulary, 2, low, limit)

    class KeepFirstSeenOrder(base):
        def _sort_features(self, X, vocabulary):
            return X

    class CountVocab(base):
        def _count_vocab(self, raw_documents, fixed_vocab):
            vocabulary, X = super()._count_vocab(raw_documents, fixed_vocab)
            return vocabulary, X.power(2)

    classes = {"_limit_features": LimitFeatures, "_sort_features": KeepFirstSeenOrder}
    return classes.get(hook, CountVocab)


@pytest.mark.parametrize("class_name", ["CountVectorizer", "TfidfVectorizer"])
@pytest.mark.parametrize("hook", ["_limit_features", "_sort_features", "_count_vocab"])
@pytest.mark.parametrize(
    "params", [{}, {"binary": True, "ngram_range": (1, 2)}, {"vocabulary": ["yy"]}]
)
def test_overridden_fit_step_matches_sklearn(class_name, hook, params):
    expected = make_subclass(getattr(text, class_name), hook)(**params).fit(DOCS)
    subclass = make_subclass(getattr(quickbag, class_name), hook)
    actual = subclass(**params)
    assert_same_matrix(actual.fit_transform(DOCS), expected.transform(DOCS))
    assert_same_matrix(actual.transform(DOCS), expected.transform(DOCS))
    assert_same_model(subclass(**params).fit(DOCS), expected)
    with pytest.raises(TypeError, match=hook):
        subclass(**params).partial_fit(DOCS)


class NegatingHasher(FeatureHasher):
    def transform(self, raw_X):
        return -super().transform(raw_X)


@pytest.mark.parametrize("hasher_class", [FeatureHasher, quickbag.FeatureHasher, NegatingHasher])
def test_overridden_hasher_matches_sklearn(hasher_class):
    overrides = {"_get_hasher": lambda self: hasher_class(5, input_type="string", dtype=np.float32)}
    actual, expected = (
        type("Subclass", (module.HashingVectorizer,), overrides)().transform(DOCS)
        for module in (quickbag, text)
    )
    assert_same_matrix(actual, expected)


def make_splitter(separator):
    return lambda doc: doc.split(separator)


def split_text(doc, separator):
    return doc.split(separator)


class Splitter:
    def __init__(self, separator):
        self.separator, self.cache = separator, {}

    def __call__(self, doc):
        return self.cache.setdefault(doc, doc.split(self.separator))


# Each gives different terms for " " and for ",".
PARAMETER_FACTORIES = {
    "closure": lambda separator: {"analyzer": make_splitter(separator)},
    "partial": lambda separator: {"analyzer": partial(split_text, separator=separator)},
    "object": lambda separator: {"analyzer": Splitter(separator)},
    "bound method": lambda separator: {"analyzer": Splitter(separator).__call__},
    "pattern method": lambda separator: {"analyzer": re.compile(separator).split},
    "code": lambda separator: {"analyzer": eval(f"lambda doc: doc.split({separator!r})")},
    "nested": lambda separator: {"analyzer": Analyzer(tokenizer=make_splitter(separator))},
    "mapping value": lambda separator: {"analyzer": Analyzer(map_token={"aa": separator})},
    "stop list": lambda separator: {
        "analyzer": Analyzer(stop_words={" ": "es", ",": "sv"}[separator])
    },
    "vocabulary": lambda separator: {"vocabulary": ["aa", separator]},
}


@pytest.mark.parametrize("kind", PARAMETER_FACTORIES)
def test_counts_combine_only_under_equal_parameters(kind):
    def start(separator, docs):
        return CountVectorizer(**PARAMETER_FACTORIES[kind](separator)).partial_fit(docs)

    merged = start(" ", DOCS[:1]).merge(pickle.loads(cloudpickle.dumps(start(" ", DOCS[1:]))))
    assert_same_model(merged, text.CountVectorizer(**PARAMETER_FACTORIES[kind](" ")).fit(DOCS))
    with pytest.raises(ValueError, match=r"Cannot merge: \w+ differs \(self: .*, other: .*\)"):
        merged.merge(start(",", DOCS))
    merged.set_params(**PARAMETER_FACTORIES[kind](","))
    for changed in (merged, pickle.loads(cloudpickle.dumps(merged))):
        with pytest.raises(ValueError, match="Cannot add a batch"):
            changed.partial_fit(DOCS)
        changed.set_params(**PARAMETER_FACTORIES[kind](" ")).partial_fit(DOCS)


def test_partial_fit_rejects_edited_mapping_and_new_override():
    vectorizer = CountVectorizer(analyzer=Analyzer(map_token={"aa": "bb"})).partial_fit(DOCS)
    vectorizer.analyzer.map_token["aa"] = "cc"
    with pytest.raises(ValueError, match="analyzer__map_token differs"):
        vectorizer.partial_fit(DOCS)
    vectorizer = CountVectorizer().partial_fit(DOCS)
    vectorizer.build_preprocessor = lambda: str.upper
    with pytest.raises(ValueError, match="build_preprocessor differs"):
        vectorizer.partial_fit(DOCS)


@pytest.mark.parametrize(
    "params",
    [
        {"min_df": 2},
        {"min_df": 1.0},
        {"max_df": 1},
        {"max_features": 1},
        {"smooth_idf": False},
        {"norm": "l1"},
    ],
)
def test_assigned_parameter_applies_to_earlier_batches(params):
    vectorizer = TfidfVectorizer().partial_fit(DOCS)
    vectorizer.transform(DOCS)
    vars(vectorizer).update(params)
    expected = text.TfidfVectorizer(**params).fit(DOCS).transform(DOCS)
    assert_same_matrix(pickle.loads(pickle.dumps(vectorizer)).transform(DOCS), expected)
    assert_same_matrix(vectorizer.transform(DOCS), expected)


def test_edits_survive_parameters_that_do_not_affect_them():
    vectorizer = TfidfVectorizer().partial_fit(["aa bb"])
    vectorizer.vocabulary_.update(aa=1, bb=0)
    vectorizer.idf_ = np.array([3.0, 4.0])
    vectorizer.set_params(norm=None, encoding="ascii", min_df=1)
    assert copy.copy(vectorizer).transform(["aa"]).toarray().tolist() == [[0, 4]]
    assert vectorizer.set_params(use_idf=False).transform(["aa"]).toarray().tolist() == [[0, 1]]


@pytest.mark.parametrize("params", [{"max_features": 0}, {"min_df": 9}, {"norm": "l3"}])
def test_invalid_state_after_partial_fit_raises_only_on_use(params):
    vectorizer = TfidfVectorizer().partial_fit(DOCS).set_params(**params)
    assert "idf_" not in dir(vectorizer)
    assert "TfidfVectorizer" in vectorizer._repr_html_()
    with pytest.raises(ValueError, match=next(iter(params))):
        vectorizer.transform(DOCS)


def test_failed_sequence_fit_transform_keeps_previous_model():
    vectorizer = quickbag.SequenceVectorizer().fit(["old"]).set_params(max_length=2**62)
    with pytest.raises((MemoryError, ValueError), match=r"too big|allocate"):
        vectorizer.fit_transform(["two new"])
    assert (vectorizer.vocabulary_, vectorizer.vocabulary_size_) == ({"old": 1}, 2)


def test_pickle_of_set_parameters_is_independent_of_hash_seed():
    code = """
        import pickle, quickbag
        words = {f"w{index}" for index in range(30)}
        analyzer = quickbag.Analyzer(stop_words=frozenset(words))
        vectorizer = quickbag.CountVectorizer(analyzer=analyzer)
        stats = quickbag.TextStats(vocabulary=words, word_lists={"list": words})
        print(pickle.dumps([vectorizer.partial_fit(["aa"]), stats.fit()]))
    """
    assert run_python(code, PYTHONHASHSEED="1") == run_python(code, PYTHONHASHSEED="2")
    stats = TextStats(vocabulary={"aa"}, word_lists={"list": frozenset({"bb"})})
    for restored in (copy.copy(stats), copy.deepcopy(stats), pickle.loads(pickle.dumps(stats))):
        assert restored.get_params() == stats.get_params()


def test_model_file_keeps_frozenset_order_and_output_container(tmp_path):
    vectorizer = CountVectorizer(vocabulary=frozenset(PARAGRAPHS[0].lower().split()))
    vectorizer.save(tmp_path / "model.qb")
    actual = quickbag.load(tmp_path / "model.qb").get_feature_names_out()
    assert list(actual) == list(vectorizer.vocabulary)
    TextStats().set_output(transform="pandas").save(tmp_path / "model.qb")
    assert isinstance(quickbag.load(tmp_path / "model.qb").transform(DOCS), pd.DataFrame)


@pytest.mark.parametrize("options", [{}, {"tokenizer": str.split}])
def test_preprocessor_error_names_its_return_type(options):
    with pytest.raises(ValueError, match=r"preprocessor must return a str.*row 0.*tuple"):
        CountVectorizer(analyzer=Analyzer(preprocessor=tuple, **options)).fit(DOCS)


def test_warning_points_at_the_caller():
    with pytest.warns(UserWarning, match="Upper case") as caught:
        TfidfVectorizer(vocabulary=["AA"]).fit(DOCS)
    assert caught[0].filename == __file__
