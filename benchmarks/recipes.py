"""The settings that docs/algorithms.md recommends."""

from adaboost_cpp import AdaBoostClassifier, Tree


def many_classes() -> AdaBoostClassifier:
    tree = Tree(9, max_features="sqrt")
    return AdaBoostClassifier(tree, algorithm="real", learning_rate=0.5, n_estimators=60)


def many_classes_at_length() -> AdaBoostClassifier:
    return AdaBoostClassifier(Tree(8), algorithm="real", learning_rate=0.3, n_estimators=400)


def two_classes() -> AdaBoostClassifier:
    return AdaBoostClassifier(
        Tree(6), algorithm="logit", learning_rate=0.1, n_estimators=1000, early_stopping=True
    )
