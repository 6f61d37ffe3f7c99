"""AdaBoost, its relatives and random forests on a C++ engine."""
