"""``patch_sklearn`` and ``unpatch_sklearn``."""

from quickbag._patch import installation


def patch_sklearn() -> None:
    """Make scikit-learn's own classes run on quickbag's engine, in this process and joblib's.

    It covers ``CountVectorizer``, ``TfidfVectorizer``, ``TfidfTransformer``, ``HashingVectorizer``,
    ``FeatureHasher``, ``DictVectorizer`` and ``TruncatedSVD``, with the subclasses and instances
    that exist already. Their pickles load without quickbag. A second call does nothing.

    Raises
    ------
    RuntimeError
        If a method of those classes is not the one that quickbag knows. Nothing is then changed.

    Examples
    --------
    >>> from sklearn.feature_extraction.text import CountVectorizer
    >>> import quickbag
    >>> quickbag.patch_sklearn()
    >>> CountVectorizer().fit_transform(["red fish, blue fish"]).toarray()
    array([[1, 2, 1]])
    >>> quickbag.unpatch_sklearn()
    """
    installation.acquire_patch(patch_sklearn, checks_internals=True)


def unpatch_sklearn() -> None:
    """Undo `patch_sklearn`, if it is in effect. Estimators that were fitted meanwhile keep working.

    Examples
    --------
    >>> import quickbag
    >>> quickbag.patch_sklearn()
    >>> quickbag.unpatch_sklearn()
    """
    installation.release_patch(None)
