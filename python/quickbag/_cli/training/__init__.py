"""``quickbag train``. `run.run_train` is the entry point."""
