"""The public estimators, a module for each family, and their bases."""
