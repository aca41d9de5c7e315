"""A stored model keeps its word rules, and a refit or a clone gets the latest."""

import copy
import pickle

import dask.bag
import pytest
from sklearn.base import clone
from stored_models import REVISED_TEXTS, build_word_rule_models, compute_output
from test_stored_models import FIXTURES, assert_stored_output, load_fixture, parametrize_fixtures

import quickbag
import quickbag.dask
from quickbag import Analyzer, CountVectorizer
from quickbag._io.documents import DocumentSource
from quickbag._model.records import read_record
from quickbag._model.restore import restore_matrix_model
from quickbag._text import languages, word_rules
from quickbag._text.spec import make_analyzer_spec

DIRECTORY = FIXTURES / "0.1.0-words"

pytestmark = pytest.mark.filterwarnings("error::quickbag.VersionWarning")
parametrize_models = parametrize_fixtures("words-*.qb", "words-[!c]*.pickle", "words-cha*.pickle")


def compute_latest_output(name):
    return compute_output(build_word_rule_models()[name], REVISED_TEXTS)


@parametrize_models
def test_copies_keep_revision_1(path):
    model = load_fixture(path)
    for duplicate in (copy.copy(model), copy.deepcopy(model)):
        assert_stored_output(duplicate, path)
    if hasattr(model, "to_sklearn"):
        assert_stored_output(model.to_sklearn(), path)
        assert_stored_output(quickbag.from_sklearn(model.to_sklearn()), path)


@parametrize_models
def test_clone_gets_latest_rules(path):
    model, expected = load_fixture(path), compute_latest_output(path.stem)
    fresh = clone(model) if isinstance(model, Analyzer) else clone(model).fit(REVISED_TEXTS)
    assert compute_output(fresh, REVISED_TEXTS) == expected != compute_output(model, REVISED_TEXTS)


@parametrize_fixtures("words-tfidf.*", "words-sequences.*")
@pytest.mark.parametrize("method", ["fit", "fit_transform"])
def test_refit_gets_latest_rules_and_leaves_shared_analyzer(path, method):
    model = load_fixture(path)
    sibling = copy.copy(model)
    getattr(model, method)(REVISED_TEXTS)
    assert compute_output(model, REVISED_TEXTS) == compute_latest_output(path.stem)
    assert_stored_output(sibling, path)


def test_dask_fit_gets_latest_rules():
    model = load_fixture(DIRECTORY / "words-tfidf.qb")
    with dask.config.set(scheduler="sync"):
        quickbag.dask.fit(model, dask.bag.from_sequence(REVISED_TEXTS, npartitions=2))
    assert compute_output(model, REVISED_TEXTS) == compute_latest_output("words-tfidf")


@parametrize_fixtures("words-hashing.*", "words-text-stats.*")
def test_refit_of_stateless_model_warns(path):
    model = load_fixture(path)
    with pytest.warns(quickbag.VersionWarning, match="latest word rules"):
        model.fit(REVISED_TEXTS)
    assert compute_output(model.fit(REVISED_TEXTS), REVISED_TEXTS) == compute_latest_output(
        path.stem
    )


@parametrize_fixtures("words-tfidf.*", "words-sequences.*")
def test_failed_refit_keeps_revision_1(path):
    model = load_fixture(path)
    with pytest.raises(ValueError, match="missing"):
        model.fit([None])
    assert_stored_output(model, path)


def test_nested_parameter_keeps_revision_of_default_analyzer():
    path = DIRECTORY / "words-sequences.qb"
    assert_stored_output(load_fixture(path).set_params(analyzer__stem=False), path)


def test_checkpoints_of_different_revisions_do_not_merge():
    stored = pickle.loads(pickle.dumps(load_fixture(DIRECTORY / "words-checkpoint.pickle")))
    fresh = clone(stored).partial_fit(REVISED_TEXTS)
    for first, second in [(stored, fresh), (fresh, stored), (clone(stored), stored)]:
        with pytest.raises(ValueError, match=r"word rules differs.*revision 1"):
            first.merge(second)
    stored.merge(CountVectorizer(analyzer=stored.analyzer).partial_fit(REVISED_TEXTS[1:]))
    assert_stored_output(stored, DIRECTORY / "words-checkpoint.pickle", ", resumed")


def test_revision_1_rejects_later_options():
    analyzer = load_fixture(DIRECTORY / "words-persian.pickle").set_params(urls="drop")
    with pytest.raises(ValueError, match="urls needs revision 2"):
        analyzer("text")
    assert CountVectorizer(analyzer=analyzer).fit(["a.org cat"]).vocabulary_ == {"cat": 0}


def test_stored_stop_list_outlasts_change_of_builtin_list(tmp_path, monkeypatch):
    analyzer = Analyzer(stop_words=True)
    analyzer.save(tmp_path / "model.qb")
    pickled, expected = pickle.dumps(analyzer), analyzer.get_stop_words()
    monkeypatch.setattr(languages, "load_stop_list", lambda *_: frozenset({"cat"}))
    for stored in (quickbag.load(tmp_path / "model.qb"), pickle.loads(pickled)):
        assert stored.get_stop_words() == expected
        assert stored("the cat") == ["cat"]
        assert clone(stored).get_stop_words() == {"cat"}
        assert stored.set_params(language="de").get_stop_words() == {"cat"}


def test_record_of_version_1_file_has_rules_and_all_parameters():
    record = read_record(DIRECTORY / "words-english.qb")
    rules = make_analyzer_spec(record.parameters, record.get_word_rules()).options.rules
    assert (rules.revision, rules.stop_language, "won" in rules.stop_list) == (1, "english", True)


@parametrize_fixtures("words-tfidf.qb", "words-hashing.qb")
def test_model_restored_without_sklearn_keeps_revision_1(path):
    model = restore_matrix_model(read_record(path)).vectorizer
    actual = model.transform(DocumentSource(REVISED_TEXTS))
    expected = load_fixture(path).transform(REVISED_TEXTS)
    assert actual.indices.tolist() == expected.indices.tolist()
    assert actual.data.tolist() == expected.data.tolist()


def test_newer_revision_is_rejected(tmp_path, monkeypatch):
    Analyzer().save(tmp_path / "model.qb")
    pickled = pickle.dumps(Analyzer())
    monkeypatch.setattr(word_rules, "LATEST_REVISION", 1)
    with pytest.raises(quickbag.ModelFileError, match="revision 2 of the word rules"):
        quickbag.load(tmp_path / "model.qb")
    with pytest.raises(ValueError, match="revision 2 of the word rules"):
        pickle.loads(pickled)


def test_analyzer_with_invalid_language_can_be_pickled():
    assert pickle.loads(pickle.dumps(Analyzer("klingon", stop_words=True))).language == "klingon"
