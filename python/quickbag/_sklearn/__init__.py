"""The adapter between scikit-learn's estimator protocol and the layers below."""
