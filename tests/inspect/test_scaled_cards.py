"""Log-odds, whole points and reasons."""

import numpy as np
import pytest
from cards import additive, lines_met, loans, new_loans, target
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax

from adaboost_cpp import AdaBoostClassifier, RandomForestClassifier


@pytest.mark.parametrize("probability", ["calibrated", "sklearn"])
@pytest.mark.parametrize("problem", ["two", "three", "two of three", "labels"])
@pytest.mark.parametrize("algorithm", ["samme", "samme.r", "mh", "logit"])
def test_log_odds_give_the_probabilities(algorithm, problem, probability, three_classes):
    X, y = three_classes
    weights = y != 1 if problem == "two of three" else None
    y = {"two": y % 2, "labels": np.column_stack([y == 0, y > 1])}.get(problem, y)
    model = AdaBoostClassifier(n_estimators=8, probability=probability)
    model.set_params(algorithm="mh" if problem == "labels" else algorithm).fit(X, y, weights)
    explanation = model.explain(X, units="log_odds")
    total = explanation.values.sum(axis=1) + explanation.base_values
    assert_allclose(model.scorecard(units="log_odds").score(X), total, atol=1e-10)
    shares = softmax(total, axis=1) if "three" in problem else expit(total)
    assert_allclose(shares, model.predict_proba(X)[:, 1 if problem == "two" else ...], atol=1e-10)


def test_log_odds_are_accepted_or_refused_by_what_a_model_adds_up(two_classes):
    model, X = additive("two", 45), new_loans()
    assert_array_equal(model.explain(X, units="log_odds").values, model.explain(X).values)
    with pytest.raises(ValueError, match="None or 'log_odds'"):
        model.scorecard(units="logit")
    with pytest.raises(ValueError, match="regressor"):
        additive("poisson", 45).explain(X, units="log_odds")
    forest = RandomForestClassifier(3, max_depth=1).fit(*two_classes)
    with pytest.raises(ValueError, match="probability itself"):
        forest.scorecard(units="log_odds")
    with pytest.raises(ValueError, match="adds up to a probability"):
        forest.scorecard().scaled(good=1)


@pytest.mark.parametrize("good", [0, 1])
@pytest.mark.parametrize("units", [None, "log_odds"])
@pytest.mark.parametrize("kind", ["additive", "stumps"])
def test_scaled_points_follow_the_odds_of_the_good_class(kind, units, good):
    X, risk = loans()
    model = additive("two", 45)
    if kind == "stumps":
        model = AdaBoostClassifier(n_estimators=20).fit(X, target("two", risk))
    card = model.scorecard(units=units).scaled(500, 20, 40, good=model.classes_[good])
    shares = model.predict_proba(X)
    exact = 500 + 40 * np.log2(shares[:, good] / shares[:, 1 - good] / 20)
    assert card.score(X).dtype == np.int64
    assert {type(card.base), *(type(row.points) for row in card.rows)} == {int}
    assert_allclose(card.score(X), exact, atol=(1 + len({row.feature for row in card.rows})) / 2)


def test_scaling_keeps_monotone_lines_and_gives_the_bad_rate():
    card = additive("two", 30, monotonic_cst="auto").scorecard()
    whole = card.scaled(pdo=3, good="repaid")
    for name in ("income", "age", "debt"):
        steps = np.diff([r.points for r in whole.rows if r.feature == name and r.lower < r.upper])
        assert (steps >= 0).all() or (steps <= 0).all()
    assert (card.event, whole.event) == ("repaid", "default")
    assert whole.rows[0].event_rate == pytest.approx(1 - card.rows[0].event_rate)
    assert whole.rows[0].standard_error == pytest.approx(
        card.rows[0].standard_error * 3 / np.log(2)
    )


@pytest.mark.parametrize(
    ("kind", "arguments", "complaint"),
    [
        ("three", {"good": "a"}, "each of 3 classes"),
        ("poisson", {}, "regressor"),
        ("two", {}, "good must be one of the classes .*'default', 'repaid'"),
        ("two", {"good": 1}, "but it is 1"),
        ("two", {"good": ["repaid"]}, "good must be"),
        ("two", {"good": "repaid", "odds": 0}, "odds must be"),
        ("two", {"good": "repaid", "pdo": -20}, "pdo must be"),
        ("two", {"good": "repaid", "points": np.nan}, "points must be"),
        ("two", {"good": "repaid", "points": "600"}, "points must be"),
        ("two", {"good": "repaid", "pdo": 1e300}, "could pass"),
    ],
)
def test_scaling_says_why_it_cannot(kind, arguments, complaint):
    with pytest.raises(ValueError, match=complaint):
        additive(kind, 45).scorecard().scaled(**arguments)


def test_a_card_is_scaled_once():
    with pytest.raises(ValueError, match="scaled already"):
        additive("two", 45).scorecard().scaled(good="repaid").scaled(good="repaid")


@pytest.mark.parametrize(
    ("kind", "good", "merit"),
    [
        ("two", None, lambda points: points),
        ("two", "repaid", lambda points: points),
        ("two", "default", lambda points: -points),
        ("three", "b", lambda points: points[1]),
        ("poisson", "low", lambda points: -points),
    ],
)
def test_reasons_are_the_costliest_lines_with_ties_in_the_order_of_the_card(kind, good, merit):
    model, X = additive(kind, 45), new_loans()
    card = model.scorecard() if good else model.scorecard().scaled(pdo=1, good="repaid")
    best = {}
    for line in (line for line in card.rows if line.count):
        best[line.feature] = max(best.get(line.feature, -np.inf), merit(line.points))
    for record, found in zip(X.to_dict("records"), card.reasons(X, 4, good=good), strict=True):
        costs = [(r, best[r.feature] - merit(r.points)) for r in lines_met(model, card, record)]
        expected = sorted((pair for pair in costs if pair[1] > 0), key=lambda pair: -pair[1])
        assert [(reason.line, reason.cost) for reason in found] == expected[:4]


def test_the_gaps_of_stumps_are_the_best_line_only_if_some_are_counted():
    X = np.append(np.arange(20.0), [np.nan] * 10)[:, None]
    y = np.append(np.arange(20) % 4 == 1, [True] * 10)
    model = AdaBoostClassifier(algorithm="gentle", n_estimators=3).fit(X, y)
    *ranges, gaps = (row.points for row in model.scorecard().rows)
    assert gaps > max(ranges)
    for card, best in ((model.scorecard(), max(ranges)), (model.scorecard(X), gaps)):
        costs = card.reasons(X, good=True).to_frame().cost
        assert costs.max() == best - min(ranges)
        assert card.reasons(X[-1:], good=True) == [()]


def test_an_empty_cell_of_a_pair_is_not_the_best_line():
    card, X = additive().scorecard(), loans()[0]
    lines = [line for line in card.rows if line.feature == "age & debt"]
    met = max(line.points for line in lines if line.count)
    own = [
        r for some in card.reasons(X, 99, good="repaid") for r in some if r.feature == "age & debt"
    ]
    assert_allclose([reason.cost + reason.line.points for reason in own], met)


def test_reasons_make_a_letter_or_a_frame():
    card, X = additive("two", 45).scorecard().scaled(good="repaid"), new_loans()
    reasons = card.reasons(X, 2)
    frame = reasons.to_frame()
    assert frame.iloc[1].tolist() == [0, 2, *list(vars(reasons[0][1]).values())[:3]]
    assert len(frame) == sum(map(len, reasons))
    for reason in (reason for some in reasons for reason in some):
        assert all(part.feature in str(reason) for part in reason.line.parts)


def test_reasons_need_to_know_what_is_good():
    card, X = additive("two", 45).scorecard(), new_loans()
    with pytest.raises(ValueError, match="which class is the good one"):
        card.reasons(X)
    with pytest.raises(ValueError, match="scaled for the other class"):
        card.scaled(good="repaid").reasons(X, good="default")
    with pytest.raises(ValueError, match="'high' or 'low'"):
        additive("poisson", 45).scorecard().reasons(X)
    with pytest.raises(ValueError, match="count must be"):
        card.reasons(X, 0, good="repaid")
