"""TruncatedSVD beside scikit-learn's, and beside LAPACK's dense SVD."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import sklearn
import threadpoolctl
from numpy.testing import assert_allclose, assert_array_equal
from processes import linux_only, run_python
from reference import PARAGRAPHS
from sklearn import decomposition
from sklearn.exceptions import NotFittedError

import quickbag
from quickbag import TruncatedSVD, _native

TOLERANCES = {np.dtype(np.float64): 1e-8, np.dtype(np.float32): 1e-3}
both_shapes = pytest.mark.parametrize("shape", [(120, 400), (400, 120)], ids=["wide", "tall"])
both_dtypes = pytest.mark.parametrize("dtype", [np.float64, np.float32])


def make_counts(shape, density=0.08):
    counts = sp.random_array(shape, density=density, format="csr", rng=0)
    counts.data = np.ceil(counts.data * 9)
    return counts


def make_matrix_with_spectrum(shape, singular_values):
    rng = np.random.default_rng(0)
    left, right = (np.linalg.qr(rng.normal(size=(n, len(singular_values))))[0] for n in shape)
    return sp.csr_array(left * singular_values @ right.T)


def assert_same_svd(X, n_components=12, *, rank=None, **params):
    """Compare both fits in the first `rank` components, each relative to its own size."""
    actual, expected = (
        kind(n_components, random_state=0, **params)
        for kind in (TruncatedSVD, decomposition.TruncatedSVD)
    )
    projected, expected_projected = actual.fit_transform(X), expected.fit_transform(X)
    assert vars(actual).keys() == vars(expected).keys()
    tolerance, scale = TOLERANCES[expected_projected.dtype], expected.singular_values_[:rank]
    assert (projected.shape, projected.dtype) == (expected_projected.shape, scale.dtype)
    assert_allclose(
        projected[:, :rank] / scale, expected_projected[:, :rank] / scale, atol=tolerance, rtol=0
    )
    for name, limits in {
        "components_": {"rtol": 0, "atol": tolerance},
        "singular_values_": {"rtol": tolerance},
        "explained_variance_": {"rtol": tolerance},
        "explained_variance_ratio_": {"rtol": tolerance},
    }.items():
        value, expected_value = getattr(actual, name), getattr(expected, name)
        assert value.shape == expected_value.shape
        assert_allclose(value[:rank], expected_value[:rank], err_msg=name, strict=True, **limits)
    gram = actual.components_ @ actual.components_.T
    assert_allclose(gram, np.eye(len(gram)), atol=tolerance)
    assert_allclose(actual.transform(X) / scale[0], projected / scale[0], atol=tolerance * 1e-3)
    return actual


@both_shapes
@both_dtypes
@pytest.mark.parametrize(
    "params",
    [
        {},
        *({"n_iter": count} for count in (0, 1, 9)),
        *({"n_oversamples": count} for count in (1, 107, 108, 500)),
        *({"n_components": count} for count in (1, 37)),
        {"power_iteration_normalizer": "QR"},
        {"power_iteration_normalizer": "none", "n_iter": 1},
    ],
    ids=str,
)
def test_parameters_match_sklearn(shape, dtype, params):
    assert_same_svd(make_counts(shape).astype(dtype), **params)


@both_dtypes
@pytest.mark.parametrize("kind", [quickbag.CountVectorizer, quickbag.TfidfVectorizer])
def test_text_features_match_sklearn(kind, dtype):
    assert_same_svd(kind(dtype=dtype).fit_transform(PARAGRAPHS))


@both_shapes
@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint16, np.int64])
@pytest.mark.parametrize("kind", [sp.csr_matrix, sp.csc_array, sp.coo_array, sp.lil_matrix])
def test_formats_and_integer_dtypes_match_sklearn(shape, dtype, kind):
    assert_same_svd(kind(make_counts(shape).astype(dtype)))


@both_shapes
def test_noncanonical_input_matches_sklearn_and_is_unchanged(shape):
    X = make_counts(shape)
    X.indices = np.random.default_rng(0).integers(shape[1], size=X.nnz)
    X = sp.csr_array((X.data, X.indices, X.indptr), shape)
    X.data.flags.writeable = X.indices.flags.writeable = False
    assert_same_svd(X)


@both_shapes
@pytest.mark.parametrize("index_dtype", [np.int32, np.int64])
def test_duplicate_integer_entries_match_sklearn(shape, index_dtype):
    X = make_counts(shape).astype(np.int64)
    X.indices[::3] = 0
    arrays = X.data, X.indices.astype(index_dtype), X.indptr.astype(index_dtype)
    assert_same_svd(sp.csr_array(arrays, shape))


def test_square_input_matches_sklearn():
    assert_same_svd(make_counts((150, 150)))


@both_shapes
@both_dtypes
@pytest.mark.parametrize("rank", [1, 5, 12, 15])
def test_duplicate_and_empty_rows_of_low_rank(shape, dtype, rank):
    distinct = sp.vstack([make_counts((rank, shape[1])), sp.csr_array((1, shape[1]))], "csr")
    row_indices = np.random.default_rng(0).integers(rank + 1, size=shape[0])
    X = distinct[row_indices].astype(dtype)
    svd = assert_same_svd(X, rank=rank)
    assert (svd.singular_values_[rank:] < 100 * np.finfo(dtype).eps * svd.singular_values_[0]).all()
    assert_array_equal(svd.fit_transform(X), svd.transform(distinct.astype(dtype))[row_indices])


@both_shapes
@pytest.mark.parametrize("exponent", [2, 4, 6, 8])
def test_unscaled_counts_match_sklearn(shape, exponent):
    factors = np.ones(shape[1])
    factors[:8] = np.logspace(exponent + 0.6, 1, 8).round()
    X = (make_counts(shape) @ sp.diags_array(factors)).astype(np.int64)
    values = assert_same_svd(X).singular_values_
    assert values[0] / values[-1] > 10**exponent


@both_shapes
@pytest.mark.parametrize("n_iter", [0, 1, 5])
@pytest.mark.parametrize("exponent", [1, 2, 3, 4, 5])
def test_one_dominant_singular_value_matches_sklearn(shape, exponent, n_iter):
    """The other values are close together, so the result depends on every iteration."""
    X = make_matrix_with_spectrum(shape, np.r_[10.0**exponent, np.linspace(1, 0.3, 100)])
    assert_same_svd(X, n_iter=n_iter, power_iteration_normalizer="QR")


@both_shapes
def test_singular_values_over_eight_orders_are_exact(shape):
    expected = np.logspace(8, -8, 23)
    svd = TruncatedSVD(12, random_state=0).fit(make_matrix_with_spectrum(shape, expected))
    assert_allclose(svd.singular_values_, expected[:12], rtol=1e-8)


@both_shapes
@pytest.mark.parametrize(
    ("dtype", "factor"),
    [(np.float64, 1e140), (np.float64, 1e-140), (np.float32, 1e14), (np.float32, -1e-14)],
)
def test_extreme_magnitudes_match_sklearn(shape, dtype, factor):
    assert_same_svd((make_counts(shape) * factor).astype(dtype))


@pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning")
@pytest.mark.parametrize("row_count", [1, 2, 7])
def test_fewer_rows_than_components(row_count):
    X = make_counts((row_count, 90), density=0.5)
    assert assert_same_svd(X).components_.shape == (row_count, 90)


@pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning")
@both_shapes
def test_zero_matrix(shape):
    svd = TruncatedSVD(3)
    assert_array_equal(svd.fit_transform(sp.csr_array(shape)), np.zeros((shape[0], 3)))
    assert_array_equal(svd.singular_values_, np.zeros(3))
    assert_allclose(svd.components_ @ svd.components_.T, np.eye(3))


@pytest.mark.parametrize("shape", [(5, 40), (3001, 7001)])
def test_random_state_advances_as_in_sklearn(shape):
    states = np.random.RandomState(0), np.random.RandomState(0)
    for kind, state in zip((TruncatedSVD, decomposition.TruncatedSVD), states, strict=True):
        kind(15, random_state=state).fit(make_counts(shape, density=0.01))
    assert states[0].normal() == states[1].normal()


@both_dtypes
@pytest.mark.parametrize("shape", [(1500, 9000), (9000, 1500)])
def test_result_is_independent_of_threads_and_simd_level(shape, dtype):
    X, results = make_counts(shape, density=0.01).astype(dtype), set()
    default_level = _native.get_simd_level()
    try:
        for thread_count, level in enumerate(_native.list_simd_levels(), 1):
            _native.set_simd_level(level)
            with quickbag.config_context(n_threads=thread_count):
                svd = TruncatedSVD(45, n_iter=2, random_state=0)
                results.add(svd.fit_transform(X).tobytes() + pickle.dumps(svd))
    finally:
        _native.set_simd_level(default_level)
    assert len(results) == 1


def test_concurrent_fits_restore_blas_threads_and_match_serial_fits():
    X = make_counts((600, 1800))

    def fit(count):
        return TruncatedSVD(count, random_state=0).fit_transform(X).tobytes()

    expected = [fit(20), fit(70)]
    for _ in range(5):
        before = threadpoolctl.threadpool_info()
        with ThreadPoolExecutor(2) as pool:
            assert list(pool.map(fit, [20, 70])) == expected
        assert threadpoolctl.threadpool_info() == before


@both_dtypes
@pytest.mark.parametrize("factor", [1, 1e6])
def test_long_rows_match_sklearn_and_empty_rows_project_to_zero(dtype, factor):
    X = sp.vstack([make_counts((120, 900)) * factor, sp.csr_array((1, 900))], "csr", dtype)
    assert not assert_same_svd(X).fit_transform(X)[-1].any()


@both_shapes
@both_dtypes
def test_as_many_components_as_the_smaller_dimension(shape, dtype):
    X = make_counts(shape).astype(dtype)
    svd = assert_same_svd(X, min(shape), rank=5)
    restored = svd.inverse_transform(svd.transform(X))
    assert_allclose(restored, X.toarray(), atol=TOLERANCES[X.dtype] * X.max())


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("components_dtype", [np.float64, np.float32])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int8, np.int64, bool])
def test_transform_uses_assigned_components(dtype, components_dtype, order):
    X, svd, rng = make_counts((40, 70)).astype(dtype), TruncatedSVD(), np.random.default_rng(0)
    strided = X.copy()
    strided.data = X.data.repeat(2)[::2]
    for component_count in [1, 3, 4, 5, 16, 17, 31, 32, 33, 70]:
        # Small integers make every product exact.
        components = rng.integers(-9, 9, (component_count, 70))
        svd.components_ = components.astype(components_dtype, order=order)
        for rows in (X, strided, X[:1], X.tocsc(), X[:1] * dtype(0)):
            assert_array_equal(svd.transform(rows), rows @ svd.components_.T, strict=True)


def get_error(function, *args):
    with pytest.raises(ValueError) as info:
        function(*args)
    return type(info.value), str(info.value)


def replace_entry(X, value):
    X = X.astype(type(value))
    X.data[-1] = value
    return X


@pytest.mark.parametrize("method", ["fit", "transform"])
@pytest.mark.parametrize(
    "make_invalid",
    [
        lambda X: replace_entry(X, np.nan),
        lambda X: replace_entry(X, -np.inf).tocsc(),
        lambda X: replace_entry(X, 1j),
        lambda X: X[:0],
        lambda X: X[:, :1],
        lambda X: X[:, :4],
        lambda X: X[0],
    ],
    ids=["nan", "infinity", "complex", "no rows", "one column", "few columns", "1-D"],
)
def test_invalid_input_raises_sklearn_error(method, make_invalid):
    X = make_counts((30, 60))
    actual, expected = TruncatedSVD(5).fit(X), decomposition.TruncatedSVD(5).fit(X)
    errors = [get_error(getattr(svd, method), make_invalid(X)) for svd in (actual, expected)]
    assert errors[0] == errors[1]


def test_transform_before_fit_raises():
    with pytest.raises(NotFittedError):
        TruncatedSVD().transform(make_counts((30, 60)))


@both_shapes
@pytest.mark.parametrize("kind", [sp.csr_array, sp.csc_array])
def test_index_out_of_range_raises(shape, kind):
    X = kind(make_counts(shape))
    svd = TruncatedSVD().fit(X)
    X.indices[3] = 10**8
    for method in (svd.fit, svd.transform):
        with pytest.raises(ValueError, match="index 100000000, which is out of range"):
            method(X)


def test_assume_finite_propagates_nan_in_transform():
    X = make_counts((30, 60))
    svd = TruncatedSVD().fit(X)
    with sklearn.config_context(assume_finite=True):
        assert np.isnan(svd.transform(replace_entry(X, np.nan))).sum() == 2


def test_feature_names_and_pandas_output():
    X = make_counts((30, 60))
    svd = TruncatedSVD().set_output(transform="pandas")
    frame = pd.DataFrame(X.toarray(), index=range(5, 35)).add_prefix("term")
    assert svd.fit_transform(frame).index.equals(frame.index)
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        svd.transform(X)
    assert list(svd.fit_transform(X)) == ["truncatedsvd0", "truncatedsvd1"]
    assert not hasattr(svd, "feature_names_in_")


@linux_only
def test_signal_interrupts_fit_and_leaves_estimator_unfitted():
    code = """
        import signal, quickbag, scipy.sparse as sp
        X = sp.random_array((2000, 9000), density=0.05, format="csr", rng=0)
        svd = quickbag.TruncatedSVD(50, n_iter=10**9)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        try:
            svd.fit(X)
        except KeyboardInterrupt:
            print("stopped", hasattr(svd, "n_features_in_"))
    """
    assert run_python(code, timeout=60) == "stopped False"
