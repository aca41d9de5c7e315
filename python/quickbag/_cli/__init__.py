"""The ``quickbag`` command."""
