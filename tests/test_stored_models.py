"""Pickles and model files that a release wrote give that release's output."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from stored_models import compute_output, get_input, get_next_batch

import quickbag

FIXTURES = Path(__file__).parent / "fixtures"

# The stored output shows whether other Unicode or stemmer data changes a term.
pytestmark = pytest.mark.filterwarnings("ignore::quickbag.VersionWarning")


def parametrize_fixtures(*patterns):
    paths = sorted(path for pattern in patterns for path in FIXTURES.glob(f"*/{pattern}"))
    return pytest.mark.parametrize("path", paths, ids=lambda path: str(path.relative_to(FIXTURES)))


def load_fixture(path):
    return quickbag.load(path) if path.suffix == ".qb" else pickle.loads(path.read_bytes())


def assert_stored_output(model, path, suffix=""):
    expected = json.loads((path.parent / "expected.json").read_text())[path.stem + suffix]
    actual = compute_output(model, get_input(path.stem))
    # NumPy's logarithm differs between CPUs in the last bit.
    tolerance = 4 * np.finfo(np.float32 if actual.get("dtype") == "float32" else float).eps
    if "labels" in expected:
        tolerance = 1e-9  # What Predictor promises. Its sums run in another order than BLAS's.
    np.testing.assert_allclose(actual.pop("values", []), expected.pop("values", []), tolerance)
    assert actual == expected


@parametrize_fixtures("*.pickle", "*.qb")
def test_stored_model_gives_stored_output(path):
    assert_stored_output(load_fixture(path), path)


@parametrize_fixtures("*.pickle", "*.qb")
def test_stored_model_can_be_stored_again(path, tmp_path):
    assert_stored_output(pickle.loads(pickle.dumps(load_fixture(path))), path)
    if path.with_suffix(".qb").exists():
        quickbag.save(load_fixture(path), tmp_path / "model.qb")
        assert_stored_output(quickbag.load(tmp_path / "model.qb"), path)


@parametrize_fixtures("jobs-linear.qb", "jobs-bayes.qb")
def test_stored_classifier_is_served(path):
    assert_stored_output(quickbag.Predictor(path), path)


@parametrize_fixtures("*checkpoint*.pickle")
def test_stored_checkpoint_resumes(path):
    resumed = load_fixture(path).partial_fit(get_next_batch(path.stem))
    assert_stored_output(resumed, path, ", resumed")


@pytest.mark.parametrize("suffix", [".pickle", ".qb"])
def test_every_public_estimator_has_a_fixture(suffix):
    exported = (getattr(quickbag, name) for name in quickbag.__all__)
    estimators = {value for value in exported if hasattr(value, "get_params")}
    assert estimators <= {type(load_fixture(path)) for path in FIXTURES.glob(f"*/*{suffix}")}
