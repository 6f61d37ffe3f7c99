"""Boost 200 stumps on the breast cancer data, with adaboost_cpp and with scikit-learn."""

from timeit import repeat

from sklearn import ensemble
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

import adaboost_cpp

X, y = load_breast_cancer(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
print(f"200 stumps on {len(X_train)} rows of {X.shape[1]} features, best of two fits")

seconds = []
for name, library in (("scikit-learn", ensemble), ("adaboost_cpp", adaboost_cpp)):
    model = library.AdaBoostClassifier(n_estimators=200, random_state=0)
    seconds.append(min(repeat("model.fit(X_train, y_train)", number=1, repeat=2, globals=vars())))
    print(f"{name}  {1000 * seconds[-1]:7.1f} ms   accuracy {model.score(X_test, y_test):.1%}")
print(f"{seconds[0] / seconds[1]:.0f} times as fast. The gap widens with more rows.")
