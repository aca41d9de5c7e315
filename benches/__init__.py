"""The benchmark matrix. Run ``python -m benches --help``."""
