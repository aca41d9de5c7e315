"""``quickbag match``, which imports neither scikit-learn nor SciPy. It starts in `run`."""
