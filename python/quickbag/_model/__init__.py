"""Immutable models, and the functions that fit and store them. No scikit-learn or SciPy."""
