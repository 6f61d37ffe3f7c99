"""The user's tables, targets and parameters, checked and coded for a backend."""
