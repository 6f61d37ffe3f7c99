"""A fitted stump or tree prints its splits in words."""

import numpy as np
import pandas as pd
import pytest

from adaboost_cpp import AdaBoostClassifier, BaggingClassifier, RegressionTree, Stump, Tree


def words(tree):
    text = str(tree)
    assert text.startswith(f"{tree!r}\n")
    return text.removeprefix(f"{tree!r}\n").splitlines()


@pytest.mark.parametrize(
    ("column", "left", "right"),
    [
        ([1, 2, 4, 5, None], "c <= 3", "c > 3 or missing"),
        ([1, 2, None, None, None], "c has a value", "c is missing"),
        ([False, False, True, True, True], "c is False", "c is True or missing"),
        (["a", "b, c", "d", "d", None], "c is a, 'b, c'", "c is d, (other or missing)"),
        (
            pd.to_datetime(["2020-01-01"] * 2 + ["2020-01-03"] * 3),
            "c <= 2020-01-02",
            "c > 2020-01-02 or missing",
        ),
    ],
    ids=["numbers", "gaps", "booleans", "categories", "dates"],
)
def test_a_split_reads_as_its_column_does(column, left, right):
    stump = Stump().fit(pd.DataFrame({"c": column}), ["no", "no", "yes", "yes", "yes"])
    assert set(words(stump)) == {f"{left}: no (2 rows)", f"{right}: yes (3 rows)"}


def test_deeper_splits_are_indented():
    tree = RegressionTree().fit([[0], [1], [1], [2], [2]], [0.5, 2, 2, 10, 10])
    assert words(tree) == [
        "x0 <= 1.5 or missing:",
        "    x0 <= 0.5: 0.5 (1 row)",
        "    x0 > 0.5 or missing: 2 (2 rows)",
        "x0 > 1.5: 10 (2 rows)",
    ]


def test_a_tree_without_splits_says_what_there_is_to_say():
    assert str(Tree(2)) == "Tree(max_depth=2)"
    assert words(Tree().fit([[0], [1]], ["a", "a"])) == ["every row: a (2 rows)"]


def test_a_member_names_its_own_columns_and_its_votes(customers):
    frame, y = customers
    bag = BaggingClassifier(Stump(), 6, max_features=1, random_state=0).fit(frame, y)
    for stump, (used,) in zip(bag, bag.estimators_features_, strict=True):
        assert words(stump)[0].startswith(frame.columns[used])
    model = AdaBoostClassifier(n_estimators=1, algorithm="gentle").fit([[0], [1], [1]], [0, 1, 1])
    assert words(model[0])[0] == "x0 <= 0.5: 0, vote -1 (1 row)"
    model.set_params(algorithm="mh").fit([[0], [1], [1]], [[1, 0, 1], [0, 1, 0], [0, 1, 0]])
    assert words(model[0])[0] == "x0 <= 0.5: labels [0, 2] (1 row)"


def test_the_users_text_cannot_add_lines_or_steer_a_terminal():
    X = pd.DataFrame({"a\nb{0}": ["\x1b[2J", "x" * 10_000] * 2})
    lines = words(Stump().fit(X, ["up\r", "down\u2028"] * 2))
    assert len(lines) == 2
    assert all(line.isprintable() and len(line) < 150 for line in lines)


def test_a_long_list_of_categories_is_cut_short():
    codes = np.arange(5000) % 100
    lines = words(Stump().fit(pd.DataFrame({"c": pd.Categorical(codes)}), codes < 50))
    assert all("and 30 more" in line for line in lines)


@pytest.mark.parametrize("shape", ["bushy", "a chain"])
def test_a_huge_tree_is_cut_short_and_says_by_how_much(shape):
    rows = np.arange(3000)
    y = rows % 2 if shape == "a chain" else np.random.default_rng(0).integers(0, 2, 3000)
    tree = Tree(None).fit(np.c_[rows if shape == "a chain" else np.sin(rows), rows], y)
    lines = [line.split(": ")[1] for line in words(tree) if ": " in line]
    counts = [int(line.split()[1].replace(",", "")) if "..." in line else 1 for line in lines]
    assert len(lines) <= 64
    assert sum(counts) == tree.get_n_leaves() > 500
