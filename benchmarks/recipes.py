"""The settings that docs/algorithms.md recommends."""

from adaboost_cpp import AdaBoostClassifier, Tree


def many_classes() -> AdaBoostClassifier:
    return AdaBoostClassifier(Tree(8), algorithm="gentle", learning_rate=0.5, n_estimators=100)


def many_classes_at_length() -> AdaBoostClassifier:
    return AdaBoostClassifier(Tree(8), algorithm="gentle", learning_rate=0.5, n_estimators=500)


def two_classes() -> AdaBoostClassifier:
    return AdaBoostClassifier(
        Tree(6), algorithm="logit", learning_rate=0.1, n_estimators=1000, early_stopping=True
    )
