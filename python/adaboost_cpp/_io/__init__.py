"""A fitted model as plain data, in pickles and in files."""
