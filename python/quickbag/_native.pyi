from collections.abc import Callable, Iterable, Sequence
from typing import Any, Final, Literal, Self, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "ABSENT",
    "MAX_TRANSPOSE_LEN",
    "PAGE_LEN",
    "PLACEHOLDER_PREFIX",
    "SEPARATOR",
    "ArrowColumn",
    "Compounds",
    "CsrArrays",
    "Decision",
    "DocumentBatch",
    "FeatureHashing",
    "HashedFeatures",
    "IndexedCorpus",
    "LinearScorer",
    "MappingSource",
    "Normalizer",
    "OutputOptions",
    "Rewrite",
    "SearchIndex",
    "Sequences",
    "ShortTextModel",
    "Source",
    "Stemmer",
    "StopWords",
    "TermCounts",
    "TermList",
    "TextPipeline",
    "TokenizationDiagnostics",
    "TokenizedCorpus",
    "Tokenizer",
    "Weights",
    "__version__",
    "apply_logarithm",
    "apply_weights",
    "count_character_classes",
    "count_column_nonzeros",
    "count_lines",
    "count_terms",
    "find_groups",
    "find_top_k",
    "get_data_versions",
    "get_environment_variable",
    "get_parallel_seconds",
    "get_simd_level",
    "get_stop_list",
    "has_stemmer",
    "list_simd_levels",
    "list_terms",
    "measure_terms",
    "multiply_gram",
    "multiply_sparse_dense",
    "normalize_signs",
    "pack_tokens",
    "release_cached_pages",
    "set_simd_level",
    "split_rows",
    "transform",
    "transpose_csr",
    "update_crc32",
    "validate_csr",
    "validate_source",
    "watch_dict_items",
    "watch_dict_keys",
]

__version__: str
ABSENT: Final[int]
"""The column of a term that has none."""
PAGE_LEN: Final[int]
"""The characters in one page of `Normalizer.from_pages`."""
PLACEHOLDER_PREFIX: Final[int]
"""The first byte of a term that represents a token that is not a string."""
SEPARATOR: Final[int]
"""The byte that replaces a non-ASCII character that is part of no token."""

# Input.

@final
class ArrowColumn:
    @staticmethod
    def from_object(column: object) -> ArrowColumn | None:
        """Import a column through the Arrow PyCapsule interface, or return None if not strings."""

@final
class Source:
    """Documents as the core reads them.

    `items` yields texts or token lists, as `kind` says. With "utf8", valid ``bytes`` are text too.
    "features" are tokens that are hashed as they are. `convert` gets the row and any text or token
    of another type, and returns a ``str`` for a text or ``bytes`` for a token. `progress` gets the
    documents and the characters of each finished batch.
    """

    def __new__(
        cls,
        items: Iterable[object] | ArrowColumn,
        kind: Literal["text", "utf8", "tokens", "features"],
        convert: Callable[[int, object], str | bytes],
        first_row: int,
        progress: Callable[[int, int], None] | None,
        thread_limit: int | None,
        is_packed: bool = False,
    ) -> Source: ...

def pack_tokens(tokens: list[Any]) -> bytes | None:
    """Return a list of strings as a row for a source with `is_packed`, or None for any other."""

def validate_source(source: Source) -> None:
    """Read the source, only to raise its errors."""

def watch_dict_keys(dict: dict[Any, Any]) -> int:
    """Return a number that changes when a watched dict gains or loses a key, or is freed."""

def watch_dict_items(dict: dict[Any, Any]) -> int:
    """Return a number that changes when a key or a value of this dict does."""

# Pipelines.

@final
class Rewrite:
    """Each rule is a pattern and the replacement of its one group. Matches contain `trigger`."""

    def __new__(cls, trigger: str, rules: Sequence[tuple[str, str]]) -> Rewrite: ...

@final
class Normalizer:
    @staticmethod
    def from_pages(
        lowercase: bool, load_page: Callable[[int], tuple[list[bytes], bytes]]
    ) -> Normalizer:
        """`load_page` returns the replacements and casings of the page at a code point."""

    @staticmethod
    def unicode(
        case: Literal["keep", "lower", "turkish"],
        keep: Literal["all", "words", "emoji"],
        *,
        strip_html: bool = False,
        html_revision: int = 1,
        cased_rewrite: Rewrite | None = None,
        spellings: dict[str, str] = ...,
        folds_digits: bool = False,
        rewrites: Sequence[Rewrite] = ...,
        accents: Normalizer | None = None,
    ) -> Normalizer:
        """The steps run in the order of the keyword arguments. `accents` is from `accents`."""

    @staticmethod
    def accents(spellings: dict[str, str]) -> Normalizer:
        """Strip accents, and then replace the characters in `spellings`."""

    def apply(self, text: str) -> str: ...

# Regex syntax, an index into `classes`, or an assertion's (index, looks_ahead, is_negated).
type _PatternFragment = str | int | tuple[int, bool, bool]

@final
class Tokenizer:
    @staticmethod
    def runs(ascii_members: bytes, min_chars: int) -> Tokenizer: ...
    @staticmethod
    def scripts(
        min_length: int, *, segmenter_revision: int = 1, user_words: Sequence[str] = ...
    ) -> Tokenizer: ...
    @staticmethod
    def chars() -> Tokenizer: ...
    @staticmethod
    def pretokenized() -> Tokenizer: ...
    @staticmethod
    def pattern(
        fragments: Sequence[_PatternFragment],
        classes: Sequence[Sequence[tuple[int, int]]],
        *,
        look_arounds: Sequence[Sequence[Sequence[_PatternFragment]]],
        word_ranges: Sequence[tuple[int, int]],
        final_newline_only: bool,
        depends_on_ends: bool,
        trim: tuple[int, int] | None,
    ) -> Tokenizer | None:
        """`look_arounds` has the look-behinds and the look-aheads. None if that is too large."""

@final
class Compounds:
    """Each rule is a pattern, and whether a match is kept as one token or dropped."""

    def __new__(cls, rules: Sequence[tuple[str, bool]], min_length: int) -> Compounds: ...

@final
class StopWords:
    """The last `phrase_word_count` of `words` are removed only within a phrase.

    `normalizer` gives the form in which a token is looked up. A phrase is the indices of its words,
    the letters that precede each word and follow the last, and the ASCII that excludes a match.
    """

    def __new__(
        cls,
        words: TermList,
        *,
        phrase_word_count: int = 0,
        normalizer: Normalizer | None = None,
        phrases: Sequence[tuple[Sequence[int], Sequence[str], bytes]] = ...,
    ) -> StopWords: ...

@final
class Stemmer:
    """`algorithm` is a Snowball name, or rules. It gets tokens in `input_case`."""

    def __new__(
        cls,
        algorithm: str | Rewrite,
        *,
        revision: int,
        input_case: Literal["keep", "lower", "turkish"],
        skips_compounds: bool,
    ) -> Stemmer: ...

@final
class TextPipeline:
    """`map_tokens` returns the replacement of each token, or an empty string to drop it."""

    def __new__(
        cls,
        normalizer: Normalizer,
        tokenizer: Tokenizer,
        *,
        unit: str = "word",
        min_n: int = 1,
        max_n: int = 1,
        skip: int = 0,
        break_ngrams: bool = False,
        compounds: Compounds | None = None,
        min_length: int = 0,
        weighs_syllables: bool = False,
        stop_words: StopWords | None = None,
        map_tokens: Callable[[list[str]], list[str]] | None = None,
        stemmer: Stemmer | None = None,
        accents: Normalizer | None = None,
        min_stripped_length: int = 0,
        has_gaps: bool = True,
    ) -> TextPipeline: ...
    @property
    def sorts_ngrams(self) -> bool:
        """True if `build_vocabulary` computes document frequencies without an extra pass."""

    def analyze(self, source: Source) -> list[str]:
        """Return the terms of the source's one document."""

def has_stemmer(name: str) -> bool: ...
def get_stop_list(code: str) -> list[str] | None: ...
def get_data_versions() -> dict[str, str]: ...

# Columns.

@final
class TermList:
    """Distinct terms. `convert` returns the bytes of one that is not a string.

    Without `columns`, the column of each term is its index.
    """

    def __new__(
        cls,
        terms: Iterable[object],
        convert: Callable[[object], bytes] | None = None,
        columns: NDArray[np.uint32] | None = None,
    ) -> TermList: ...
    @staticmethod
    def unpack(text: NDArray[np.uint8], lengths: NDArray[np.uint32]) -> TermList: ...
    def get_text(self) -> bytes: ...
    def get_lengths(self) -> NDArray[np.uint32]: ...
    def __len__(self) -> int: ...
    def select(self, indices: NDArray[np.intp]) -> TermList: ...
    def find_columns(self, terms: TermList, thread_limit: int | None) -> NDArray[np.uint32]:
        """Return the column of each of `terms`, or `ABSENT`."""

    def is_sorted(self, thread_limit: int | None) -> bool: ...
    def is_valid_utf8(self) -> bool: ...
    def to_list(self, cache: bool = False) -> list[str]:
        """A placeholder is ``bytes``. With `cache`, later calls share the strings."""

    def fill_dict(self, mapping: dict[Any, int]) -> None:
        """Add each term with its index, without calling a subclass's methods."""

@final
class HashedFeatures:
    @property
    def columns(self) -> NDArray[np.int32]: ...
    @property
    def signs(self) -> NDArray[np.int32]: ...

@final
class FeatureHashing:
    def __new__(cls, column_count: int, alternate_sign: bool) -> FeatureHashing: ...
    @property
    def column_count(self) -> int: ...
    @property
    def alternate_sign(self) -> bool: ...
    def hash_terms(self, terms: TermList) -> HashedFeatures: ...
    def hash_pairs(self, rows: Iterable[object]) -> CsrArrays:
        """Hash rows of ``(name, value)``. Entries are in input order, with duplicates."""

# Output.

@final
class CsrArrays:
    def __new__(
        cls,
        data: NDArray[Any],
        indices: NDArray[np.signedinteger],
        indptr: NDArray[np.signedinteger],
        column_count: int,
    ) -> CsrArrays: ...
    @property
    def data(self) -> NDArray[Any]: ...
    @property
    def indices(self) -> NDArray[np.signedinteger]: ...
    @property
    def indptr(self) -> NDArray[np.signedinteger]: ...
    @property
    def column_count(self) -> int: ...

@final
class Weights:
    def __new__(cls, idf: NDArray[np.floating] | None, norm: str | None) -> Weights: ...

@final
class OutputOptions:
    """`dtype` is "float64", "float32" or "int64"."""

    def __new__(cls, dtype: str, binary: bool, weights: Weights | None) -> OutputOptions: ...

def apply_weights(arrays: CsrArrays, weights: Weights, thread_limit: int | None) -> None:
    """Scale ``arrays.data`` in place. Both index arrays must have one dtype."""

def apply_logarithm(
    values: NDArray[np.float64], function: Literal["log", "log1p", "log10"]
) -> None:
    """Replace `values` with their correctly rounded logarithms."""

def count_column_nonzeros(
    indices: NDArray[np.signedinteger], column_count: int, thread_limit: int | None
) -> NDArray[np.int64]: ...

# Jobs.

@final
class TermCounts:
    """Sorted terms with their frequencies."""

    def __new__(
        cls,
        document_count: int,
        terms: TermList,
        document_frequencies: NDArray[np.int64],
        collection_frequencies: NDArray[np.int64],
    ) -> TermCounts: ...
    @staticmethod
    def merge(counts: Sequence[TermCounts], thread_limit: int | None) -> TermCounts: ...
    @property
    def document_count(self) -> int: ...
    @property
    def terms(self) -> TermList: ...
    @property
    def document_frequencies(self) -> NDArray[np.int64]: ...
    @property
    def collection_frequencies(self) -> NDArray[np.int64]: ...

@final
class TokenizationDiagnostics:
    """Letters in a sample of the text: all, and those of words that ``\\w+`` gets wrong."""

    def __new__(cls) -> TokenizationDiagnostics: ...
    @property
    def letter_count(self) -> int: ...
    @property
    def unsegmented_letter_count(self) -> int: ...
    @property
    def vowel_sign_letter_count(self) -> int: ...
    @property
    def accented_letter_count(self) -> int: ...

@final
class TokenizedCorpus:
    """Documents as token IDs. It holds the call's threads until it is consumed or closed."""

    def __new__(
        cls, pipeline: TextPipeline, source: Source, diagnostics: TokenizationDiagnostics
    ) -> TokenizedCorpus: ...
    @property
    def document_count(self) -> int: ...
    def build_vocabulary(
        self, *, with_counts: bool, min_document_frequency: int, with_matrix: bool
    ) -> IndexedCorpus: ...
    def close(self) -> None: ...

@final
class IndexedCorpus:
    """Documents as indices into ``counts.terms``. `to_csr` consumes it."""

    @property
    def counts(self) -> TermCounts: ...
    @property
    def has_terms(self) -> bool:
        """True if the documents have any term, even one below ``min_document_frequency``."""

    def to_csr(
        self, columns: NDArray[np.uint32] | None, column_count: int, output: OutputOptions
    ) -> CsrArrays: ...
    def close(self) -> None: ...

@final
class Sequences:
    """An `unknown_index` of None drops unknown terms."""

    def __new__(
        cls,
        pipeline: TextPipeline,
        source: Source,
        terms: TermList,
        *,
        first_index: int,
        unknown_index: int | None,
        max_length: int,
        truncate_left: bool,
    ) -> Sequences: ...
    def get_lengths(self) -> NDArray[np.int64]: ...
    def write_indices(
        self, output: NDArray[np.int64], *, padded_length: int | None = None, pad_left: bool = False
    ) -> None: ...

def count_terms(
    pipeline: TextPipeline, source: Source, diagnostics: TokenizationDiagnostics
) -> TermCounts:
    """Count in memory that is proportional to the vocabulary."""

def transform(
    pipeline: TextPipeline,
    source: Source,
    columns: TermList | FeatureHashing,
    output: OutputOptions,
) -> CsrArrays: ...
def list_terms(pipeline: TextPipeline, source: Source) -> list[list[str]]: ...
def count_character_classes(source: Source) -> NDArray[np.int64]:
    """Return each document's characters, capital words, punctuation and digits, as a flat array."""

def measure_terms(pipeline: TextPipeline, source: Source) -> NDArray[np.int64]:
    """Return each document's number of terms and their total length, as a flat array."""

# Feature mappings.

@final
class MappingSource:
    """Rows that have ``items()``. A matrix is ``float64``, with sorted rows and no summing.

    `convert_name` returns the placeholder of a name that is not a string. `boxed_values` starts as
    ``[None]``, and gets each number that ``float64`` cannot hold exactly. The matrix has a quiet
    NaN for it, whose payload is its index in that list plus one.
    """

    def __new__(
        cls,
        rows: Iterable[Any],
        separator: str,
        convert_name: Callable[[Any], bytes],
        boxed_values: list[object],
        thread_limit: int | None,
    ) -> MappingSource: ...
    def fit(self, sorts_names: bool, builds_matrix: bool) -> tuple[TermList, CsrArrays | None]: ...
    def transform(self, names: TermList) -> CsrArrays: ...

# Prediction.

@final
class LinearScorer:
    """A vectorizer's columns, their weights, and a linear model's coefficients."""

    def __new__(
        cls,
        columns: TermList | FeatureHashing,
        idf: NDArray[np.floating],
        coefficients: NDArray[np.floating],
        binary: bool,
        tf: Literal["count", "log"] | tuple[float, float, float],
        norm: str | None,
        scale: float,
    ) -> Self:
        """`coefficients` has a row for each score, and the dtype of `idf`.

        A `tf` of ``(a, b, c)`` is ``count / (a * count + b * length + c)``.
        """

    def build_lookup(self, pipeline: TextPipeline, thread_limit: int | None) -> None: ...
    def compute_scores(self, pipeline: TextPipeline, source: Source) -> NDArray[np.float64]:
        """Return a row for each document, without the intercepts."""

@final
class Decision:
    """The core's ``jobs/predict/decision.rs`` describes the parameters."""

    def __new__(
        cls,
        intercepts: Sequence[float],
        link: Literal["softmax", "logistic", "modified_huber", "paired_softmax"],
        labeling: Literal["argmax", "binary", "multilabel"],
        threshold: float,
        constant_classes: Sequence[int],
        fallback_probability: float,
    ) -> Self: ...
    def convert(
        self, scores: NDArray[np.float64], output: Literal["labels", "probabilities", "scores"]
    ) -> NDArray[Any]:
        """`scores` lack the intercepts. Labels are class indices, or a 0/1 matrix if multilabel."""

@final
class ShortTextModel:
    def __new__(
        cls, branches: Sequence[tuple[TextPipeline, LinearScorer]], decision: Decision
    ) -> Self: ...
    def predict(
        self, documents: object, output: Literal["labels", "probabilities", "scores"]
    ) -> NDArray[Any] | None:
        """Convert the sum of the branches' scores, if `documents` is a short list of str."""

# Matching and search.

def validate_csr(arrays: CsrArrays, thread_limit: int | None) -> bool:
    """Raise ValueError for an invalid matrix. Return whether each row's columns strictly ascend."""

def find_top_k(
    queries: CsrArrays | None,
    targets: CsrArrays,
    k: int,
    threshold: float,
    progress: Callable[[int], object] | None,
    thread_limit: int | None,
) -> CsrArrays:
    """The matrices must be canonical, and have the same dtypes and column count."""

def find_groups(matches: CsrArrays, thread_limit: int | None) -> NDArray[np.int64]: ...

@final
class DocumentBatch:
    """Tokenized documents, which can be added to one `SearchIndex`."""

    def __new__(cls, pipeline: TextPipeline, source: Source) -> DocumentBatch: ...
    @property
    def document_count(self) -> int: ...

@final
class SearchIndex:
    """Documents by row number. Threads may share it."""

    def __new__(cls, scoring: str, k1: float, b: float) -> SearchIndex: ...
    def count_documents(self) -> int: ...
    def is_mostly_removed(self) -> bool: ...
    def add(self, batch: DocumentBatch, thread_limit: int | None) -> None: ...
    def remove(self, rows: NDArray[np.uintp]) -> None: ...
    def refresh(self, thread_limit: int | None) -> None:
        """Bring the postings up to date, which the next search would otherwise do."""

    def search(
        self,
        limits: tuple[int, float],
        allowed_rows: NDArray[np.uintp] | None,
        pipeline: TextPipeline,
        source: Source,
    ) -> NDArray[np.int64]:
        """Return three values for each hit: its query, its row, and the bits of its score."""

    def export_counts(self) -> tuple[TermList, CsrArrays]:
        """Return the terms and the counts of the documents that are not removed."""

    def import_counts(
        self,
        terms: TermList,
        indptr: NDArray[np.int64],
        columns: NDArray[np.int32],
        counts: NDArray[np.float32],
    ) -> None:
        """Validate what `export_counts` returned, and add it to this empty index."""

# The SVD's products.

MAX_TRANSPOSE_LEN: int

def transpose_csr(arrays: CsrArrays, thread_limit: int | None) -> CsrArrays:
    """Return the transpose of a float matrix with at most `MAX_TRANSPOSE_LEN` rows and entries."""

def multiply_sparse_dense(
    arrays: CsrArrays, dense: NDArray[np.floating], thread_limit: int | None
) -> NDArray[np.floating]:
    """Return ``A @ dense``. `dense` is C-contiguous, and has the dtype of the sparse matrix A."""

def multiply_gram(
    arrays: CsrArrays, vectors: NDArray[np.floating], thread_limit: int | None
) -> NDArray[np.floating]:
    """Return ``vectors @ A.T @ A``. `vectors` is C-contiguous, and has the dtype of A."""

def normalize_signs(
    vectors: NDArray[np.floating], thread_limit: int | None
) -> NDArray[np.floating]:
    """Make each column's entry of largest magnitude positive, in place. Return the factors, ±1."""

# The command's CSV rows.

def split_rows(
    data: bytes, delimiter: int, has_quotes: bool, column_count: int
) -> tuple[list[tuple[NDArray[np.int64], NDArray[np.uint8]]], int]:
    """Return each column's offsets and bytes for the leading rows of a CSV, and where they end.

    It stops before a row with another number of cells, or with a quote that does not close.
    """

def count_lines(data: bytes) -> int:
    """Return the number of LF bytes in `data`, many times faster than `bytes.count`."""

# Utilities, and controls for tests and benchmarks.

def update_crc32(checksum: int, data: NDArray[np.uint8]) -> int: ...
def get_environment_variable(name: str) -> str | None: ...
def release_cached_pages() -> None: ...
def get_parallel_seconds() -> float: ...
def get_simd_level() -> str: ...
def list_simd_levels() -> list[str]: ...
def set_simd_level(name: str) -> None: ...
