"""Boosted trees, the regressor and random forests."""

import pickle
from collections.abc import Iterator
from functools import partial

from sklearn import ensemble

import adaboost_cpp

from .. import contenders, datasets
from ..contenders import THREADS, US, forest, from_estimator, our_booster, sklearn_booster
from ..memory import megabytes
from ..prediction import compare_prediction, one_row_table
from ..report import Ratio, Table, speedup
from ..session import ROUNDS, TWO_CLASS, Session, fit_times
from ..timing import once, train

BINNED = "ours, 255 bins"
BATCH_ROWS = 100_000
DEEP_ROUNDS = 500
BATCH_NOTE = f"The exact model of the table above, on its first {BATCH_ROWS:,} rows at most."


def trees(session: Session) -> Iterator[Table]:
    """Boosted trees of depth 3 and 6, beside the gradient boosters."""
    for depth in (3, 6):
        table = Table(f"Training trees of depth {depth}", f"All of `fit`, {ROUNDS} rounds.")
        models = {}
        for name in session.workloads(TWO_CLASS):
            runs = session.train(
                name, [our_booster(depth), our_booster(depth, BINNED, max_bins=255)]
            )
            peers = fit_times(session.gradient_boosters(name, depth))
            ratios = {f"{k} vs fastest": speedup(r.time, peers.values()) for k, r in runs.items()}
            table.add(name, fit_times(runs) | peers | ratios)
            models[name] = runs[US]
        table.add_means()
        yield table

        table = Table(f"Predicting with trees of depth {depth}", BATCH_NOTE)
        for name, run in models.items():
            X = session.load(name)[0][:BATCH_ROWS]
            ours = run.predict_time(X, 0.1)
            peers = {
                who: peer.predict_time(X, 0.1)
                for who, peer in session.gradient_boosters(name, depth).items()
            }
            table.add(name, {US: ours, **peers, "vs fastest": speedup(ours, peers.values())})
        table.add_means()
        yield table


def regressor(session: Session) -> Iterator[Table]:
    """AdaBoost.R2, beside scikit-learn's."""
    table = Table("Training the regressor", "The defaults of both: 50 trees of depth 3.")
    ours = from_estimator(US, adaboost_cpp.AdaBoostRegressor(n_jobs=THREADS))
    theirs = from_estimator("scikit-learn", ensemble.AdaBoostRegressor(), step=1, budget=3)
    for name in session.workloads(["diamonds", "r100k"]):
        runs = session.train(name, [ours, theirs], 50)
        times = fit_times(runs)
        kept = {"rounds we kept": str(runs[US].fitted.model.n_estimators_)}
        ratio = speedup(times[US], [times["scikit-learn"]])
        table.add(name, {**times, "vs scikit-learn": ratio, **kept})
    yield table


def deep(session: Session) -> Iterator[Table]:
    """Predicting with real-valued trees of depth 6 and 8, and the size of deeper ones."""
    batches = Table(
        "Predicting a batch with deep trees",
        f"{DEEP_ROUNDS} trees. Ours are exact LogitBoost at a rate of 0.1, and timed by `predict`.",
    )
    single_rows = {}
    for name in session.workloads(["c100k", "magic04", "electricity"]):
        for depth in (6, 8):
            booster = our_booster(depth, algorithm="logit", learning_rate=0.1)
            runs = session.train(name, [booster, *contenders.gradient_boosters(depth)], DEEP_ROUNDS)
            ours, label = runs.pop(US), f"{name}, depth {depth}"
            cells, single_rows[label] = compare_prediction(ours, runs, session.load(name)[0])
            batches.add(label, cells)
    batches.add_means()
    yield batches
    yield one_row_table("Predicting one row with deep trees", single_rows)

    table = Table("Storing deep trees", "100 rounds of depth 15, pickled.")
    for name in session.workloads(["letter"]):
        X, X_test, y, y_test = datasets.split(name, session.folder)
        sizes, cells = [], {}
        for contender in (our_booster(15), sklearn_booster(15)):
            model = contender.fit(X, y, 100).model
            sizes.append(len(pickle.dumps(model)))
            cells[contender.name] = megabytes(sizes[-1])
            cells[f"{contender.name}, test error"] = f"{1 - model.score(X_test, y_test):.2%}"
        table.add(name, {**cells, "smaller by": Ratio(sizes[1] / sizes[0])})
    yield table


def forests(session: Session) -> Iterator[Table]:
    """Random forests, beside scikit-learn, scikit-learn-intelex and YDF."""
    table = Table("Training forests", "100 fully grown trees. intelex works on 256 bins.")
    batches = {}
    names = ["c30k", "c300k", "letter", "covertype_93k", "mnist_5k", "diamonds"]
    for name in session.workloads(names):
        X, y = session.load(name)
        regression = name in datasets.REGRESSION
        fits, first, batch = {}, {}, {}
        for contender in (
            from_estimator(US, forest(adaboost_cpp, regression)),
            from_estimator(BINNED, forest(adaboost_cpp, regression, max_bins=255)),
            contenders.sklearn_forest(regression),
            contenders.intelex_forest(regression),
            contenders.ydf_forest(regression),
        ):
            # Forests are large, so each predicts at once and is let go.
            run = train(contender, X, y, 100)
            fits[contender.name] = run.time
            if contender.name != BINNED:
                rows = contender.arrange(X[:BATCH_ROWS])
                first[contender.name] = once(partial(run.fitted.predict, rows))
                batch[contender.name] = run.predict_time(X[:BATCH_ROWS], 0.5)
            del run
        peers = [who for who in batch if who != US]
        ratios = {
            f"{US} vs scikit-learn": speedup(fits[US], [fits["scikit-learn"]]),
            f"{BINNED} vs fastest": speedup(fits[BINNED], map(fits.get, peers)),
        }
        table.add(name, fits | ratios)
        batches[name] = batch | {
            "vs fastest": speedup(batch[US], map(batch.get, peers)),
            "vs scikit-learn": speedup(batch[US], [batch["scikit-learn"]]),
            f"{US}, first call": first[US],
            "first call vs scikit-learn": speedup(first[US], [batch["scikit-learn"]]),
        }
    table.add_means()
    yield table

    table = Table("Predicting with forests", BATCH_NOTE)
    for name, cells in batches.items():
        table.add(name, cells)
    table.add_means()
    yield table
