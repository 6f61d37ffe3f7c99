"""From a raw frame, with text and gaps, to a lender's scorecard: points, reasons, SQL and a plot.

Needs pandas, sqlglot and matplotlib. The applicants are simulated. It writes credit.sql and
credit.png.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import pyplot as plt
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

from adaboost_cpp import AdditiveClassifier, plot

random, count = np.random.default_rng(0), 8000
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
outcome = np.where(risk + random.logistic(size=count) > 3, "default", "repaid")
applicants["income"] = applicants.income.mask(random.random(count) < 0.1)  # not declared
X, X_new, y, y_new = train_test_split(applicants, outcome, random_state=0)

# 1 means that more of it can only raise the chance of the second class, which is "repaid".
directions = {"age": 1, "income": 1, "late payments": -1}
model = AdditiveClassifier(max_lines=22, monotonic_cst=directions, random_state=0).fit(X, y)

# 600 points stand for odds of 50 to 1, and every 20 more double the odds.
card = model.scorecard().scaled(points=600, odds=50, pdo=20, good="repaid")
print(card)
points = card.score(X_new)
print(f"\nAUC of the points on new applicants: {roc_auc_score(y_new == 'repaid', points):.3f}")

cutoff = 530
declined = X_new[points < cutoff]
print(f"{len(declined)} of {len(X_new)} score under {cutoff}. The first is told why:")
for reason in card.reasons(declined, 4)[0]:
    print(f"  {reason} ({reason.cost} points below the best)")

Path("credit.sql").write_text(f"SELECT {card.to_sql('postgres')} AS points FROM applicants;\n")
with closing(sqlite3.connect(":memory:")) as database:
    X_new.to_sql("applicants", database)
    answer = pd.read_sql(f"SELECT {card.to_sql('sqlite')} AS points FROM applicants", database)
print(f"\nSQLite agrees on {(answer.points == points).sum()} of {len(X_new)} rows.")

plot.feature_effects(model, X)
plt.savefig("credit.png")
