"""The suites. Each takes a `Session` and yields its tables as it finishes them."""
