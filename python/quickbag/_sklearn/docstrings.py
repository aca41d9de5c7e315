"""Descriptions of the parameters that several classes share."""

import inspect
from collections.abc import Callable

TEXT_PARAMETERS = """
    input : {"content", "filename", "file"}, default="content"
        Whether a document is text, the path of a file, or an object with a ``read`` method.
    encoding : str, default="utf-8"
        The encoding of ``bytes`` documents and of files.
    decode_error : {"strict", "ignore", "replace"}, default="strict"
        What to do with a byte that is invalid in `encoding`, as in ``bytes.decode``.
    analyzer : {"word", "char", "char_wb"}, Analyzer or callable, default="word"
        What terms are made of: tokens, characters, or characters within words. An `Analyzer` or
        another callable maps a document to its terms, and replaces the next seven parameters.
    lowercase : bool, default=True
        Lowercase the text.
    strip_accents : {"ascii", "unicode"} or callable, default=None
        After NFKD normalization, drop all non-ASCII characters, or only combining marks.
    preprocessor : callable, default=None
        Maps a document to text. It replaces `lowercase` and `strip_accents`, and runs in Python.
    token_pattern : str, default=r"(?u)\\b\\w\\w+\\b"
        A regular expression for tokens, as in ``re.findall``, with at most one capturing group.
    tokenizer : callable, default=None
        Maps text to tokens. It replaces `token_pattern`. ``str.split`` and a compiled pattern's
        ``findall`` run natively, and any other callable in Python.
    stop_words : "english" or list of str, default=None
        Tokens to drop before n-grams are formed.
    ngram_range : tuple of (int, int), default=(1, 1)
        The minimum and maximum number of tokens or characters in a term.
    binary : bool, default=False
        Count a term at most once in a document.
"""
VOCABULARY_PARAMETERS = """
    min_df : int or float, default=1
        Drop terms with a lower document frequency: a number of documents, or a fraction of them.
    max_df : int or float, default=1.0
        Drop terms with a higher document frequency, likewise.
    max_features : int, default=None
        Then keep only this many of the most frequent terms.
    vocabulary : mapping of str to int, or iterable of str, default=None
        Fixed columns. Nothing is then pruned.
"""
TFIDF_PARAMETERS = """
    norm : {"l1", "l2"} or None, default="l2"
        The norm that each row is divided by.
    use_idf : bool, default=True
        Multiply each column by ``1 + ln(N / df)``, for N documents and the document frequency df.
    smooth_idf : bool, default=True
        Add one to both N and df.
    sublinear_tf : bool, default=False
        Replace each count with ``1 + ln(count)``.
"""
HASHING_PARAMETERS = """
    n_features : int, default=2**20
        The number of columns. With fewer, more terms share a column.
    alternate_sign : bool, default=True
        Give each term a sign from its hash, so that collisions tend to cancel.
    dtype : dtype, default=numpy.float64
        The type of the matrix.
"""
VOCABULARY_ATTRIBUTES = """
    vocabulary_ : dict of str to int
        The column of each term. Edits take effect.
    fixed_vocabulary_ : bool
        Whether it came from the `vocabulary` parameter.
"""


def fill_docstring[C: type](**sections: str) -> Callable[[C], C]:
    """Return a class decorator that replaces each ``{name}`` line of the docstring."""

    def decorate(cls: C) -> C:
        for name, section in sections.items():
            # `python -OO` removes docstrings.
            cls.__doc__ = (cls.__doc__ or "").replace(f"{{{name}}}", inspect.cleandoc(section))
        return cls

    return decorate
