"""set_config, config_context and environment variables."""

import pytest
from joblib import Parallel, delayed, parallel_config

import quickbag
from quickbag._config import get_thread_limit


def test_thread_limit_precedence(monkeypatch):
    monkeypatch.delenv("QUICKBAG_NUM_THREADS", raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert get_thread_limit() is None
    with parallel_config("loky", inner_max_num_threads=7):
        assert Parallel(2)(delayed(get_thread_limit)() for _ in range(2)) == [7, 7]
    monkeypatch.setenv("OMP_NUM_THREADS", "3,1")
    assert get_thread_limit() == 3
    monkeypatch.setenv("QUICKBAG_NUM_THREADS", "4")
    assert get_thread_limit() == 4
    quickbag.set_config(n_threads=5)
    try:
        with quickbag.config_context(n_threads=6):
            assert get_thread_limit() == 6
        assert get_thread_limit() == 5
    finally:
        quickbag.set_config(n_threads=None)
    monkeypatch.setenv("QUICKBAG_NUM_THREADS", "many")
    with pytest.raises(ValueError, match="QUICKBAG_NUM_THREADS"):
        get_thread_limit()


def test_set_config_rejects_invalid_options():
    with pytest.raises(ValueError, match="n_threads"):
        quickbag.set_config(n_threads=0)
    with pytest.raises(TypeError, match="n_jobs"):
        quickbag.set_config(n_jobs=2)
