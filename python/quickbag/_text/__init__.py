"""From documents to terms: the `TextSpec`, and the pipeline that is compiled from it."""
