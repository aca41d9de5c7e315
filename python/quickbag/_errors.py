"""The package's exceptions and warnings."""

import os
import sys
import warnings


class ModelFileError(ValueError):
    """A file is not a model that this release can open."""


class VersionWarning(UserWarning):
    """A stored model may give other terms: its data has changed, or fit replaced its word rules."""


def warn_caller(message: str, category: type[Warning] = UserWarning) -> None:
    """Issue a warning that is attributed to the first frame outside quickbag and scikit-learn."""
    packages = filter(None, map(sys.modules.get, ("quickbag", "sklearn")))
    prefixes = tuple(package.__path__[0] + os.sep for package in packages)
    warnings.warn(message, category, skip_file_prefixes=prefixes)
