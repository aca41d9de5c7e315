"""Text to sparse matrices: scikit-learn's vectorizers on a Rust core.

Each name is imported on first use, because importing scikit-learn takes most of a second.
"""

from importlib import import_module
from typing import TYPE_CHECKING

_MODULES = {
    "Analyzer": "_analyzer",
    "BM25Transformer": "_weighting",
    "CountVectorizer": "_count",
    "DictVectorizer": "_dict_vectorizer",
    "ENGLISH_STOP_WORDS": "_count",
    "FeatureHasher": "_hashing",
    "HashingVectorizer": "_hashing",
    "ModelFileError": "_errors",
    "Predictor": "_predictor",
    "SearchIndex": "_search",
    "SequenceVectorizer": "_sequences",
    "TermWeighter": "_weighting",
    "TextStats": "_statistics",
    "TfidfTransformer": "_tfidf",
    "TfidfVectorizer": "_tfidf",
    "TruncatedSVD": "_svd",
    "VersionWarning": "_errors",
    "__version__": "_native",
    "config_context": "_config",
    "from_sklearn": "_conversion",
    "get_config": "_config",
    "group_duplicates": "_top_k",
    "inspect": "inspect",
    "load": "_serialization",
    "patch_sklearn": "_patch",
    "save": "_serialization",
    "set_config": "_config",
    "to_sklearn": "_conversion",
    "top_k": "_top_k",
    "unpatch_sklearn": "_patch",
}

if TYPE_CHECKING:
    from quickbag import inspect as inspect
    from quickbag._analyzer import Analyzer as Analyzer
    from quickbag._config import config_context as config_context
    from quickbag._config import get_config as get_config
    from quickbag._config import set_config as set_config
    from quickbag._conversion import from_sklearn as from_sklearn
    from quickbag._conversion import to_sklearn as to_sklearn
    from quickbag._count import ENGLISH_STOP_WORDS as ENGLISH_STOP_WORDS
    from quickbag._count import CountVectorizer as CountVectorizer
    from quickbag._dict_vectorizer import DictVectorizer as DictVectorizer
    from quickbag._errors import ModelFileError as ModelFileError
    from quickbag._errors import VersionWarning as VersionWarning
    from quickbag._hashing import FeatureHasher as FeatureHasher
    from quickbag._hashing import HashingVectorizer as HashingVectorizer
    from quickbag._native import __version__ as __version__
    from quickbag._patch import patch_sklearn as patch_sklearn
    from quickbag._patch import unpatch_sklearn as unpatch_sklearn
    from quickbag._predictor import Predictor as Predictor
    from quickbag._search import SearchIndex as SearchIndex
    from quickbag._sequences import SequenceVectorizer as SequenceVectorizer
    from quickbag._serialization import load as load
    from quickbag._serialization import save as save
    from quickbag._statistics import TextStats as TextStats
    from quickbag._svd import TruncatedSVD as TruncatedSVD
    from quickbag._tfidf import TfidfTransformer as TfidfTransformer
    from quickbag._tfidf import TfidfVectorizer as TfidfVectorizer
    from quickbag._top_k import group_duplicates as group_duplicates
    from quickbag._top_k import top_k as top_k
    from quickbag._weighting import BM25Transformer as BM25Transformer
    from quickbag._weighting import TermWeighter as TermWeighter
else:
    __all__ = list(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'quickbag' has no attribute {name!r}")
        module = import_module(f"quickbag.{_MODULES[name]}")
        value = globals()[name] = module if name == _MODULES[name] else getattr(module, name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *_MODULES})
