"""Readers that turn the command's inputs into Arrow record batches.

`corpus.Corpus` is the entry point. `discovery` expands the arguments into `Source` objects, and
`formats` selects the reader of each. A reader is a generator of batches from `columns.make_batch`.
"""
