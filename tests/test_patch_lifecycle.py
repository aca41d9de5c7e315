"""``patch_sklearn``: installation, removal, stored estimators and joblib's workers."""

import copy
import functools
import gc
import inspect
import pickle
import weakref

import joblib
import pytest
import skops.io
from patching import assert_same_value, count_python_calls, patched_sklearn
from reference import VECTORIZERS, assert_same_matrix, get_sklearn_class, run_python
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction import DictVectorizer, FeatureHasher, text
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import quickbag

DOCS = ["a bad film", "bad plot", "good film", "the good plot"]
CLASSES = [
    *map(get_sklearn_class, [*VECTORIZERS, "TfidfTransformer"]),
    *(FeatureHasher, DictVectorizer, TruncatedSVD, joblib.parallel.BatchedCalls),
]


class DictStateVectorizer(text.TfidfVectorizer):
    def __getstate__(self):
        return self.__dict__.copy()


def copy_class_attributes():
    return [dict(vars(kind)) for kind in CLASSES]


def test_patch_is_idempotent_and_unpatch_restores_classes():
    original = copy_class_attributes()
    signature = inspect.signature(text.TfidfVectorizer.fit)
    with patched_sklearn():
        patched = copy_class_attributes()
        quickbag.patch_sklearn()
        assert copy_class_attributes() == patched != original
        assert inspect.signature(text.TfidfVectorizer.fit) == signature
        assert not hasattr(text.CountVectorizer(), "vocabulary_")
        bound_method = text.CountVectorizer().fit
    assert copy_class_attributes() == original
    assert count_python_calls(lambda: bound_method(DOCS)) == len(DOCS)
    quickbag.unpatch_sklearn()
    assert copy_class_attributes() == original


def wrap_method(method):
    @functools.wraps(method)
    def wrapper(*args, **kwargs):
        return method(*args, **kwargs)

    return wrapper


@pytest.mark.parametrize("change", ["remove", "wrap", "rewrite"])
def test_unknown_internals_raise_and_change_nothing(monkeypatch, change):
    if change == "remove":
        monkeypatch.delattr(text.CountVectorizer, "_limit_features")
    elif change == "wrap":
        wrapper = wrap_method(text.CountVectorizer._limit_features)
        monkeypatch.setattr(text.CountVectorizer, "_limit_features", wrapper)
    else:
        code = text.CountVectorizer._limit_features.__code__
        code = code.replace(co_names=(*code.co_names, "new_parameter"))
        monkeypatch.setattr(text.CountVectorizer._limit_features, "__code__", code)
    original = copy_class_attributes()
    with pytest.raises(RuntimeError, match=r"CountVectorizer\._limit_features is not the function"):
        quickbag.patch_sklearn()
    assert copy_class_attributes() == original


def test_unpatch_keeps_wrapper_of_other_library(monkeypatch):
    monkeypatch.setattr(text.CountVectorizer, "transform", text.CountVectorizer.transform)
    with patched_sklearn():
        wrapper = text.CountVectorizer.transform = wrap_method(text.CountVectorizer.transform)
        vectorizer = text.CountVectorizer().fit(DOCS)
    assert text.CountVectorizer.transform is wrapper
    assert count_python_calls(lambda: vectorizer.transform(DOCS)) == len(DOCS)


@pytest.mark.parametrize("kind", [text.CountVectorizer, text.TfidfVectorizer, DictStateVectorizer])
@pytest.mark.parametrize(
    "duplicate",
    [
        lambda vectorizer: vectorizer,
        copy.copy,
        copy.deepcopy,
        lambda vectorizer: pickle.loads(pickle.dumps(vectorizer)),
        lambda vectorizer: skops.io.loads(
            skops.io.dumps(vectorizer), trusted=[DictStateVectorizer]
        ),
    ],
)
def test_vectorizer_fitted_under_patch_has_plain_state_after_unpatch(kind, duplicate):
    expected = kind().fit(DOCS)
    with patched_sklearn():
        actual = duplicate(kind().fit(DOCS))
    assert_same_value(vars(actual)["vocabulary_"], expected.vocabulary_)
    assert b"quickbag" not in pickle.dumps(actual)
    assert_same_matrix(actual.transform(DOCS), expected.transform(DOCS))


def test_dict_vectorizer_fitted_under_patch_has_plain_state_after_unpatch():
    rows = [{"b": 1, "a": "c"}]
    with patched_sklearn():
        actual = DictVectorizer().fit(rows)
        copied_state = pickle.loads(pickle.dumps(vars(actual)))
    for state in (vars(actual), copied_state):
        assert_same_value(state, vars(DictVectorizer().fit(rows)))


def test_copied_instance_dict_works_after_unpatch():
    duplicate = text.TfidfVectorizer()
    with patched_sklearn():
        vars(duplicate).update(vars(text.TfidfVectorizer().fit(DOCS)))
    assert_same_matrix(duplicate.transform(DOCS), text.TfidfVectorizer().fit(DOCS).transform(DOCS))
    assert b"quickbag" not in pickle.dumps(duplicate)


def test_patch_keeps_no_estimator_alive():
    class Token:
        def __lt__(self, other):
            return False

    with patched_sklearn():
        vectorizer = text.CountVectorizer(analyzer=lambda doc: [Token()]).fit(DOCS)
        vectorizer.transform(DOCS)
        references = [weakref.ref(vectorizer), weakref.ref(next(iter(vectorizer.vocabulary_)))]
        del vectorizer
        gc.collect()
        assert [reference() for reference in references] == [None, None]


def test_stored_estimators_load_in_process_without_quickbag(tmp_path):
    def fit_estimators():
        counts = text.CountVectorizer().fit(DOCS).transform(DOCS)
        return [
            *[(get_sklearn_class(name)().fit(DOCS), DOCS) for name in VECTORIZERS],
            (text.CountVectorizer(vocabulary=["film"]).fit(DOCS), DOCS),
            (text.TfidfTransformer().fit(counts), counts),
            (DictVectorizer().fit([{"a": 1, "b": "c"}]), [{"b": "c"}]),
            (TruncatedSVD(random_state=0).fit(counts), counts),
        ]

    expected = [estimator.transform(X) for estimator, X in fit_estimators()]
    with patched_sklearn():
        (tmp_path / "pickle").write_bytes(pickle.dumps((fit_estimators(), expected)))
        joblib.dump((fit_estimators(), expected), tmp_path / "joblib")
        skops.io.dump((fit_estimators(), expected), tmp_path / "skops")
    code = """
        import os, pickle, sys
        sys.modules["quickbag"] = None
        import joblib, skops.io
        os.chdir(os.environ["DIRECTORY"])
        for estimators, matrices in (
            pickle.load(open("pickle", "rb")),
            joblib.load("joblib"),
            skops.io.load("skops", trusted=["scipy.sparse._csr.csr_matrix"]),
        ):
            for (estimator, X), expected in zip(estimators, matrices):
                print(abs(estimator.transform(X) - expected).max() < 1e-12)
    """
    assert run_python(code, DIRECTORY=str(tmp_path)).split() == ["True"] * 3 * len(expected)


WORKER_SCRIPT = """
import os, pickle
from unittest.mock import patch
from joblib import Parallel, delayed, parallel_config
from sklearn.feature_extraction import text
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
import quickbag

def is_native(model=None, X=None, y=None):
    with patch.object(text, "_analyze", wraps=text._analyze) as analyze:
        text.CountVectorizer().fit(["red fish"])
    return not analyze.called

def is_native_in_nested_workers():
    return Parallel(2, backend="threading")([delayed(is_native)()])[0]

def run_tasks(parallel, function=is_native):
    return set(parallel(delayed(function)() for _ in range(8)))

def run_search():
    model = make_pipeline(text.TfidfVectorizer(), MultinomialNB())
    grid = {"multinomialnb__alpha": [1, 2]}
    search = GridSearchCV(model, grid, cv=2, n_jobs=2, scoring=is_native)
    return search.fit(["red fish", "old hat"] * 2, [0, 1] * 2).best_score_

with Parallel(2) as parallel:
    assert run_tasks(parallel) == {False}
    assert os.getpid() not in run_tasks(parallel, os.getpid)
    quickbag.patch_sklearn()
    assert run_tasks(parallel) == run_tasks(parallel, is_native_in_nested_workers) == {True}
    [fitted] = parallel([delayed(text.TfidfVectorizer().fit)(["red fish"])])
    assert type(vars(fitted)["vocabulary_"]) is dict
    assert run_search() == 1
    quickbag.unpatch_sklearn()
    assert run_tasks(parallel) == {False}
assert run_search() == 0
print("done")
"""


def test_patch_and_unpatch_reach_running_joblib_workers():
    assert run_python(WORKER_SCRIPT) == "done"


def test_sklearn_own_tests_pass_under_patch(tmp_path):
    code = """
        import contextlib, io, os, pytest, quickbag
        os.chdir(os.environ["DIRECTORY"])
        quickbag.patch_sklearn()
        names = ["test_text", "test_feature_hasher", "test_dict_vectorizer"]
        modules = [f"sklearn.feature_extraction.tests.{name}" for name in names]
        modules.append("sklearn.decomposition.tests.test_truncated_svd")
        with contextlib.redirect_stdout(io.StringIO()) as output:
            status = pytest.main(["-q", "-p", "no:cacheprovider", "--pyargs", *modules])
        assert status == 0, output.getvalue()
        print(output.getvalue())
    """
    summary = run_python(code, DIRECTORY=str(tmp_path)).splitlines()[-1]
    assert int(summary.split(" passed")[0]) >= 200, summary


def test_refitted_search_sends_no_previous_model_to_workers(monkeypatch):
    model, labels = make_pipeline(text.TfidfVectorizer(), MultinomialNB()), [0, 0, 1, 1]
    search, pickled_models = GridSearchCV(model, {}, cv=2, n_jobs=2), []
    with patched_sklearn():
        expected = search.fit(DOCS, labels).best_score_
        previous_model = search.best_estimator_

        def record_state(pipeline):
            pickled_models.append(pipeline)
            return vars(pipeline)

        monkeypatch.setattr(type(model), "__getstate__", record_state)
        assert search.fit(DOCS, labels).best_score_ == expected
    assert pickled_models
    assert previous_model not in pickled_models
