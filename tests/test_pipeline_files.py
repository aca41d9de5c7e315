"""What `save` refuses, and damaged files of whole pipelines."""

import contextlib
import json
import random
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import settings
from pipelines import FEATURES, NEW_DOCS, TARGETS, TRAINING_DOCS, fit_pipeline, make_sgd
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction import text
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import BernoulliNB, ComplementNB
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC
from test_model_files import build_model_file, iter_json_entries, parse_model_file

import quickbag
from quickbag import CountVectorizer, ModelFileError, Predictor

pytestmark = pytest.mark.filterwarnings("ignore")

OTHER_VALUES = [None, True, -1, 0, 1, 2, 2**31, 2**70, 0.5, float("nan"), "", [], {}, {"list": []}]


class OwnClassifier(LinearSVC):
    pass


@pytest.fixture
def model_path(tmp_path):
    return tmp_path / "model.qb"


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        (RandomForestClassifier(), "not RandomForestClassifier"),
        (OneVsRestClassifier(SVC()), "not SVC"),
        (OwnClassifier(), "not OwnClassifier"),
        (make_union(StandardScaler()), "not StandardScaler"),
        (text.CountVectorizer(tokenizer=str.split), "tokenizer is Python code"),
        (
            OneVsRestClassifier(make_pipeline(LinearSVC())).fit([[0], [1]], [0, 1]),
            "OneVsRestClassifier cannot hold Pipeline",
        ),
        (LinearSVC().fit([[0], [1]], [0, 1]), "LinearSVC has 1 columns, but follows 2"),
    ],
)
def test_save_refuses_by_name(step, reason, model_path):
    with pytest.raises(ValueError, match=reason):
        quickbag.save(make_pipeline(CountVectorizer().fit(["aa bb"]), step), model_path)
    assert not model_path.exists()


@pytest.mark.parametrize("estimator", [make_sgd("hinge", average=True), ComplementNB()])
def test_loaded_classifier_resumes_partial_fit(estimator, model_path):
    pipeline = fit_pipeline([CountVectorizer(), estimator], "strings")
    quickbag.save(pipeline, model_path)
    loaded = quickbag.load(model_path)
    assert repr(loaded) == repr(pipeline)
    for model in (pipeline, loaded):
        model[1].partial_fit(model[0].transform(TRAINING_DOCS), TARGETS["strings"][::-1])
    name = "coef_" if hasattr(loaded[1], "coef_") else "feature_log_prob_"
    np.testing.assert_array_equal(getattr(loaded[1], name), getattr(pipeline[1], name))


def write_edited_file(path, old, new):
    header, arrays = parse_model_file(path.read_bytes())
    header_text = json.dumps(header)
    assert old in header_text
    path.write_bytes(build_model_file(json.loads(header_text.replace(old, new)), arrays))


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ('"LogisticRegression"', '"SVC"', "SVC"),
        ('["<f8", [2, 3]]', '["<f8", [3, 2]]', "coef_ of shape"),
        ('["<f8", [2, 3]]', '["<f8", [-2, -3]]', "does not fit"),
        ('["a", "b", "c"]', '["a", "b"]', "needs 1 rows"),
        ('["a", "b", "c"]', '["a", "b", ["c"]]', "label"),
        ('"solver_"', '"predict"', "cannot have the attribute predict"),
        ('"intercept_"', '"alpha_"', "intercept_"),
        ('{"transformer_list"', '{"n_jobs": 999, "transformer_list"', "n_jobs"),
    ],
)
def test_contradictory_pipeline_is_corrupt(old, new, reason, model_path):
    pipeline = make_pipeline(make_union(CountVectorizer()), LogisticRegression())
    quickbag.save(pipeline.fit(["aa", "bb", "aa bb"], ["a", "b", "c"]), model_path)
    write_edited_file(model_path, old, new)
    for open_model in (quickbag.load, Predictor):
        with pytest.raises(ModelFileError, match=f"corrupt.*({reason})"):
            open_model(model_path)


def test_load_omits_a_parameter_that_sklearn_has_removed(model_path):
    quickbag.save(LinearSVC(C=3, tol=0.5), model_path)
    write_edited_file(model_path, '"tol"', '"removed"')
    with pytest.warns(quickbag.VersionWarning, match="no parameter 'removed'"):
        assert repr(quickbag.load(model_path)) == "LinearSVC(C=3)"


@pytest.mark.parametrize(
    ("features", "estimator", "target"),
    [
        ("bigrams", make_sgd("log_loss"), "boolean"),
        ("weighted union", OneVsRestClassifier(LogisticRegression()), "constant labels"),
        ("weights after a union", RidgeClassifier(), "strings"),
        ("LSA of a union", Ridge(), "vectors"),
        ("binary BM25", OneVsRestClassifier(BernoulliNB()), "strings"),
        ("statistics", ComplementNB(), "objects"),
    ],
)
def test_mutated_pipeline_is_rejected_or_predicts(features, estimator, target, model_path):
    """The checksum of each mutated file is valid."""
    pipeline = fit_pipeline([*FEATURES[features], estimator], target)
    if hasattr(pipeline[-1], "sparsify"):
        pipeline[-1].sparsify()
    quickbag.save(pipeline, model_path)
    original, generator, outcomes = model_path.read_bytes(), random.Random(0), Counter()
    for _ in range(settings().max_examples // 3):
        header, arrays = parse_model_file(original)
        entries = list(iter_json_entries(header["model"]))
        (node, key), (other_node, other_key) = generator.choices(entries, k=2)
        match generator.randrange(5):
            case 0:
                del node[key]
            case 1:
                offset = generator.randrange(len(arrays))
                arrays = arrays[:offset] + generator.randbytes(1) + arrays[offset + 1 :]
            case 2:
                node[key] = json.loads(json.dumps(other_node[other_key]))
            case _:
                node[key] = generator.choice(OTHER_VALUES)
        model_path.write_bytes(build_model_file(header, arrays))
        with contextlib.suppress(ModelFileError):
            quickbag.load(model_path)
        try:
            predictor = Predictor(model_path)
        except ModelFileError:
            outcomes["rejected"] += 1
            continue
        try:
            assert len(predictor.predict(NEW_DOCS[-3:])) == 3
        except ValueError as error:
            # The file is valid, but its steps reject these documents.
            with pytest.raises(ValueError, match=re.escape(str(error))):
                quickbag.load(model_path).predict(NEW_DOCS[-3:])
            continue
        outcomes["predicted"] += 1
    assert outcomes.keys() == {"rejected", "predicted"}


def test_save_with_swapped_arguments_names_their_order(tmp_path):
    with pytest.raises(TypeError, match=r"save\(model, path\)"):
        quickbag.save(tmp_path / "model.qb", quickbag.CountVectorizer())


def test_predictor_names_a_search_index(tmp_path):
    quickbag.SearchIndex().add(["red fish"]).save(tmp_path / "index.qb")
    with pytest.raises(quickbag.ModelFileError, match="holds a SearchIndex"):
        quickbag.Predictor(tmp_path / "index.qb")
