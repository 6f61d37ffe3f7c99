"""Three rounds of AdaBoost on the ten points of Li Hang's *Statistical Learning Methods*."""

import numpy as np

from adaboost_cpp import AdaBoostClassifier, Stump

X = np.arange(10.0).reshape(-1, 1)
y = np.array([1, 1, 1, -1, -1, -1, 1, 1, 1, -1])
model = AdaBoostClassifier(Stump(criterion="error"), n_estimators=3).fit(X, y)

print("round  says +1 if  error   alpha   Z       weights afterwards, for x = 0 to 9")
for index, weights in enumerate(model.staged_sample_weights(X, y)):
    stump = model.estimators_[index]
    side = "<" if stump.predict(X[:1])[0] == 1 else ">"
    figures = [model.history_[name][index] for name in ("error", "alpha", "z")]
    print(
        f"{index + 1:<5}  x {side} {stump.threshold_:<6}",
        *(f"{value:.4f}" for value in [*figures, *weights]),
        sep="  ",
    )

print(f"\n{model.score(X, y):.0%} of the points are now right. The three stumps add up to:\n")
print(model.scorecard())
