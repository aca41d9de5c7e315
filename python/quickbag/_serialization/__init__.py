"""``save`` and ``load``. They import scikit-learn only for a model that needs it."""

from os import PathLike
from typing import Any

import quickbag
from quickbag._io.atomic import FilePath
from quickbag._model.records import EstimatorRecord, read_record, report_corruption, write_record
from quickbag._model.schemas import validate_model


def save(model: Any, path: FilePath) -> None:
    """Write a model file, which `load` opens. The file is replaced atomically.

    Parameters
    ----------
    model : estimator
        One of quickbag's estimators, or a ``Pipeline``. Its steps may be quickbag's or
        scikit-learn's vectorizers and weights, `TextStats`, ``FeatureUnion``, ``TruncatedSVD``,
        ``Normalizer``, and a final linear or naive Bayes estimator, which `Predictor` serves.
        A fitted search saves its best estimator.
    path : str or path
        The file to write.

    Raises
    ------
    ValueError
        If the model holds another class, or a Python callable.
    """
    if isinstance(model, str | PathLike):
        raise TypeError(f"save takes the model first, as in save(model, path); got {model!r}.")
    if hasattr(type(model), "_make_record"):
        record = model._make_record()
    else:
        from quickbag._serialization.estimators import make_model_record

        record = make_model_record(model)
        try:
            validate_model(record)
        except ValueError as error:
            raise ValueError(f"This {type(model).__name__} cannot be saved: {error}.") from None
    write_record(record, path)


def load(path: FilePath, allow_file_input: bool = False) -> Any:
    """Open a model file, and return its estimator or ``Pipeline``. No code from the file is run.

    Parameters
    ----------
    path : str or path
        A file that `save` wrote.
    allow_file_input : bool, default=False
        Accept a model with ``input="filename"``, which opens the file that each document names.

    Raises
    ------
    ModelFileError
        If the file is truncated, corrupt or of a newer format, or needs `allow_file_input`.

    Warns
    -----
    VersionWarning
        If the model depends on Unicode or stemmer data that has changed since.
    """
    record = read_record(path, allow_file_input)
    with report_corruption(path):
        if isinstance(record, EstimatorRecord) and record.class_name == "SearchIndex":
            return quickbag.SearchIndex._from_record(record)
        from quickbag._serialization.estimators import restore_model

        validate_model(record)
        return restore_model(record)
