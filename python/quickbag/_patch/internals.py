"""Checks that the code that the patch replaces or bypasses is the code that quickbag knows.

After reviewing a new release, ``python -m quickbag._patch.internals`` prints its checksums.
"""

import inspect
import pkgutil
import zlib
from collections.abc import Iterator
from types import CodeType

import sklearn

TEXT = "sklearn.feature_extraction.text"

CHECKSUMS: dict[str, dict[str, int]] = {
    TEXT: {
        "_preprocess": 2361342883,
        "_analyze": 3448040636,
        "_check_stop_list": 3148487424,
        "_document_frequency": 1185408007,
        "strip_accents_ascii": 2938677898,
        "strip_accents_unicode": 1066971298,
    },
    f"{TEXT}.CountVectorizer": {
        "__init__": 4021799376,
        "fit": 2696004585,
        "fit_transform": 2771371037,
        "transform": 785832405,
        "inverse_transform": 3153424525,
        "get_feature_names_out": 3454967330,
        "decode": 1248240155,
        "build_preprocessor": 3033301267,
        "build_tokenizer": 3013392018,
        "build_analyzer": 2479914044,
        "get_stop_words": 3558355221,
        "_word_ngrams": 3469385740,
        "_char_ngrams": 1521319014,
        "_char_wb_ngrams": 1813208254,
        "_count_vocab": 3093362164,
        "_limit_features": 955124232,
        "_sort_features": 4016771019,
        "_validate_vocabulary": 648299319,
        "_check_vocabulary": 3387533190,
        "_validate_ngram_range": 2134608073,
        "_warn_for_unused_params": 730791589,
        "_check_stop_words_consistency": 1758571864,
    },
    f"{TEXT}.TfidfVectorizer": {
        "__init__": 526415044,
        "fit": 374301506,
        "fit_transform": 3304092254,
        "transform": 780614340,
        "_check_params": 4227510314,
    },
    f"{TEXT}.TfidfTransformer": {
        "__init__": 3439281893,
        "fit": 1274438862,
        "transform": 2546194807,
    },
    f"{TEXT}.HashingVectorizer": {
        "__init__": 3988736643,
        "transform": 2219630243,
        "_get_hasher": 1276725790,
    },
    "sklearn.feature_extraction.FeatureHasher": {
        "__init__": 2841300551,
        "transform": 685678378,
    },
    "sklearn.feature_extraction.DictVectorizer": {
        "__init__": 3530493425,
        "fit": 1100455217,
        "fit_transform": 1203650767,
        "transform": 3535197246,
        "_transform": 3465805446,
        "_add_iterable_element": 3299931340,
    },
    "sklearn.decomposition.TruncatedSVD": {
        "__init__": 2804989394,
        "fit_transform": 1201573992,
        "transform": 3993630058,
    },
    "joblib.parallel.BatchedCalls": {
        "__reduce__": 3070263737,
    },
}


def check_internals() -> None:
    """Raise RuntimeError unless every function has its known checksum."""
    for owner, checksums in CHECKSUMS.items():
        for name, expected in checksums.items():
            if compute_checksum(owner, name) != expected:
                raise RuntimeError(
                    f"Cannot patch scikit-learn {sklearn.__version__}: {owner}.{name} is not the "
                    "function that this quickbag knows. Upgrade quickbag, or call patch_sklearn "
                    "before other code replaces that function. Nothing was changed."
                )


def compute_checksum(owner: str, name: str) -> int | None:
    """Return a checksum of a function's parameters and of the globals and attributes that it uses.

    It ignores comments, messages and local names. It is None if the function is missing, or if a
    decorator around it belongs to another package.
    """

    def is_foreign(function: object) -> bool:
        module_name: str = getattr(function, "__globals__", {}).get("__name__", "")
        return module_name.partition(".")[0] != owner.partition(".")[0]

    try:
        function = inspect.unwrap(pkgutil.resolve_name(f"{owner}.{name}"), stop=is_foreign)
    except ImportError, AttributeError:
        return None
    if is_foreign(function):
        return None
    names = [*inspect.signature(function).parameters, *sorted(set(_iter_names(function.__code__)))]
    return zlib.crc32(" ".join(names).encode())


def _iter_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iter_names(constant)


if __name__ == "__main__":
    for owner, checksums in CHECKSUMS.items():
        print(owner, {name: compute_checksum(owner, name) for name in checksums})
