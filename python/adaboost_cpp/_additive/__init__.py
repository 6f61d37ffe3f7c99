"""The fit of an additive model, from the rows to its terms. It needs only a backend."""
