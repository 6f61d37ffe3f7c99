"""Find wrong labels: the rows that the vote goes most against have the lowest margins."""

import numpy as np
from sklearn.datasets import load_breast_cancer

from adaboost_cpp import AdaBoostClassifier

X, truth = load_breast_cancer(return_X_y=True)
flipped = np.random.default_rng(0).choice(len(truth), 20, replace=False)
y = truth.copy()
y[flipped] = 1 - y[flipped]

# Boosting learns wrong labels too in the end, so it is kept slow and short.
model = AdaBoostClassifier(n_estimators=100, learning_rate=0.2).fit(X, y)
margins = model.margins(X, y)
suspects = np.argsort(margins)[:20]

print("row  margin  flipped")
for row in suspects:
    print(f"{row:3}  {margins[row]:6.2f}  {'yes' if row in flipped else 'no'}")
print(f"{np.isin(suspects, flipped).sum()} of the 20 lowest margins are among the 20 flipped rows.")
