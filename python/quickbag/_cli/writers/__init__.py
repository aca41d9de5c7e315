"""Writers of matrices, tables, labels and terms. `outputs.Outputs` is the entry point."""
