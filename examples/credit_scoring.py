"""From a raw frame, with text and gaps, to a scorecard and an ONNX file.

Needs pandas, onnx and onnxruntime. The applicants are simulated. Writes credit.onnx.
"""

import numpy as np
import onnx
import onnxruntime
import pandas as pd
from sklearn.model_selection import train_test_split

from adaboost_cpp import AdaBoostClassifier

random, count = np.random.default_rng(0), 5000
applicants = pd.DataFrame(
    {
        "age": random.integers(18, 75, count),
        "income": random.lognormal(10.5, 0.5, count).round(-3),
        "housing": random.choice(["owns", "rents", "with family"], count),
        "purpose": random.choice(["car", "debts", "home", "studies", "travel"], count),
        "late payments": random.poisson(0.5, count),
    }
)
risk = 0.9 * applicants["late payments"] - 2 * np.log(applicants.income / 30_000)
risk += (applicants.age < 26) + applicants.purpose.isin(["debts", "travel"]) * 1.5
risk -= applicants.housing == "owns"
outcome = np.where(risk + random.logistic(size=count) > 2, "default", "repaid")
applicants["income"] = applicants.income.mask(random.random(count) < 0.1)  # not declared

X, X_new, y, y_new = train_test_split(applicants, outcome, random_state=0)
model = AdaBoostClassifier(algorithm="gentle", n_estimators=12).fit(X, y)
print(f"Accuracy on new applicants: {model.score(X_new, y_new):.1%}")
print(f"Add up an applicant's points. Above 0, the answer is '{model.classes_[1]}'.\n")
print(model.scorecard())

onnx.save(model.to_onnx(), "credit.onnx")
session = onnxruntime.InferenceSession("credit.onnx")
text = ["housing", "purpose"]
feed = {name: X_new[[name]].to_numpy(object if name in text else float) for name in X_new}
labels, probabilities = session.run(None, feed)
print(f"\nonnxruntime agrees on {(labels == model.predict(X_new)).sum()} of {len(X_new)} rows.")
