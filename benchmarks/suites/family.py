"""The other reweighting rules, calibration and early stopping."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from sklearn.model_selection import train_test_split

import adaboost_cpp

from ..contenders import THREADS, US, our_booster
from ..report import Ratio, Table, speedup
from ..session import ROUNDS, TWO_CLASS, Session, fit_times
from ..timing import timed


def family(session: Session) -> Iterator[Table]:
    """Real, Gentle and LogitBoost stumps, beside the gradient boosters."""
    table = Table("Training stumps with other algorithms", f"All of `fit`, {ROUNDS} rounds.")
    ours = [our_booster(name=name, algorithm=name) for name in ("real", "gentle", "logit")]
    for name in session.workloads(TWO_CLASS):
        times = fit_times(session.train(name, ours))
        peers = fit_times(session.gradient_boosters(name)).values()
        fastest = min(peers, key=lambda time: time.seconds)
        ratios = {f"{who} vs fastest": speedup(time, peers) for who, time in times.items()}
        table.add(name, {**times, "fastest gradient booster": fastest, **ratios})
    table.add_means()
    yield table


def newton(session: Session) -> Iterator[Table]:
    """LogitBoost on 255 bins, which is the gradient boosters' own work."""
    table = Table("LogitBoost with 255 bins", f"All of `fit`, {ROUNDS} rounds.")
    for name in session.workloads(TWO_CLASS):
        cells: dict[str, Any] = {}
        for depth in 1, 6:
            booster = our_booster(depth, algorithm="logit", max_bins=255)
            time = session.train(name, [booster])[US].time
            peers = fit_times(session.gradient_boosters(name, depth)).values()
            cells[f"depth {depth}"] = time
            cells[f"fastest gradient booster, depth {depth}"] = min(peers, key=lambda t: t.seconds)
            cells[f"depth {depth} vs fastest"] = speedup(time, peers)
        table.add(name, cells)
    table.add_means()
    yield table


def calibration(session: Session) -> Iterator[Table]:
    """What honest probabilities add to a fit."""
    table = Table(
        "The cost of calibration",
        f'{ROUNDS} default rounds: the time of `fit` over that with `probability="sklearn"`.',
    )
    tables = {name: session.load(name) for name in session.workloads([*TWO_CLASS, "letter"])}
    for name in session.workloads(["h10k"]):
        tables[f"300 rows of {name}"] = tuple(part[:300] for part in tables[name])
    for name, (X, y) in tables.items():
        cells = {}
        for depth in 1, 3, 6:
            fits = [
                partial(our_booster(depth, probability=kind).fit, X, y, ROUNDS)
                for kind in ("calibrated", "sklearn")
            ]
            calibrated, plain = (timed(fit)[0].seconds for fit in fits)
            cells[f"depth {depth}"] = Ratio(calibrated / plain)
        table.add(name, cells)
    table.add_means()
    yield table


def early_stopping(session: Session) -> Iterator[Table]:
    """What watching a validation set adds to a round."""
    table = Table(
        "The cost of early stopping",
        f"{ROUNDS} rounds on nine tenths of the rows, with and without the last tenth as `X_val`. "
        "The patience is too long to end training.",
    )
    for name in session.workloads(["c100k", "h1m", "adult", "magic04", "electricity"]):
        X, y = session.load(name)
        X, X_val, y, y_val = train_test_split(X, y, test_size=0.1, random_state=0)
        for algorithm, depth in (("samme", 1), ("gentle", 1), ("gentle", 4)):
            booster = partial(
                adaboost_cpp.AdaBoostClassifier,
                adaboost_cpp.Tree(max_depth=depth),
                n_estimators=ROUNDS,
                algorithm=algorithm,
                n_jobs=THREADS,
            )
            watching = booster(early_stopping=True, n_iter_no_change=ROUNDS)
            plain = timed(partial(booster().fit, X, y))[0]
            watched = timed(partial(watching.fit, X, y, X_val=X_val, y_val=y_val))[0]
            cells = {
                "without": plain,
                "with": watched,
                "cost": Ratio(watched.seconds / plain.seconds),
            }
            table.add(f"{name}, {algorithm}, depth {depth}", cells)
    table.add_means()
    yield table
