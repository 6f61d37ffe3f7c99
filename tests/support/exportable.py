"""A small model of each kind that can be exported, and text that an export must not act on."""

from sklearn.base import clone

from adaboost_cpp import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    BaggingClassifier,
    Perceptron,
    RandomForestClassifier,
    RandomForestRegressor,
    RegressionTree,
    Stump,
    Tree,
)

MODELS = {
    "stumps": AdaBoostClassifier(n_estimators=60),
    "trees": AdaBoostClassifier(Tree(3), n_estimators=8),
    "squeezed": AdaBoostClassifier(n_estimators=8, probability="sklearn"),
    **{
        name: AdaBoostClassifier(Tree(depth), n_estimators=20, algorithm=name)
        for name, depth in {"m1": 3, "m2": 1, "samme.r": 2, "mh": 1, "mr": 2, "logit": 1}.items()
    },
    "perceptrons": AdaBoostClassifier(Perceptron(), n_estimators=5),
    "mixed": AdaBoostClassifier([Tree(2), Perceptron(max_iter=1)], n_estimators=12),
    "forest": RandomForestClassifier(6),
    "hard votes": BaggingClassifier(Stump(), 40, max_features=0.5, voting="hard"),
    "bagged perceptrons": BaggingClassifier(Perceptron(), 4, max_features=0.7),
    "stump": Stump(),
    "tree": Tree(4),
    "perceptron": Perceptron(),
    "r2": AdaBoostRegressor(n_estimators=12),
    "r2 stumps": AdaBoostRegressor(RegressionTree(1), n_estimators=30),
    "regression forest": RandomForestRegressor(4),
    "regression tree": RegressionTree(4),
}
HOSTILE = ['a "b" \\', "*/ x /*", "$p ${P} %s", "<b>&", "北京", "??/", "line\nbreak", "label", ""]


def fitted(name, X, y):
    model = clone(MODELS[name])
    seed = {"random_state": 0} if "random_state" in model.get_params() else {}
    return model.set_params(**seed).fit(X, y)
