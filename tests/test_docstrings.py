"""Everything public has a docstring in numpydoc form, which agrees with the code."""

import doctest
import inspect
import subprocess
import sys
import typing

import matplotlib.pyplot as plt
import pytest
from numpydoc.docscrape import NumpyDocString
from numpydoc.validate import validate
from sklearn.base import BaseEstimator
from sklearn.datasets import load_iris

import adaboost_cpp

MODULES = (adaboost_cpp, adaboost_cpp.dask, adaboost_cpp.plot, adaboost_cpp.testing)
UNCHECKED = {
    "GL01",  # The summary starts right after the quotes, as PEP 257 allows.
    "ES01",  # Where the summary says it all, an extended one would be padding.
    "RT02",  # A single result may have a name, as scikit-learn's `self : object` does.
    "SA01",  # docs/api.md relates the names to each other, so See Also is not required.
}


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith("adaboost_cpp")


def members(kind):
    """The public methods and properties that we wrote, as functions, by name."""
    found = {}
    for name in dir(kind):
        member = inspect.getattr_static(kind, name)
        function = inspect.unwrap(member.fget if isinstance(member, property) else member)
        if not name.startswith("_") and inspect.isfunction(function) and is_ours(function):
            found[name] = function
    return found


def classes_in(annotation):
    if isinstance(annotation, type) and is_ours(annotation) and not is_protocol(annotation):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from classes_in(argument)


def is_protocol(kind):
    return typing.Protocol in kind.__bases__


def with_returned_classes(exported):
    """These, and every class of ours that can be reached through their results and fields."""
    found = list(exported)
    for thing in found:  # The list grows as it is read.
        is_class = isinstance(thing, type)
        functions = members(thing).values() if is_class else [thing]
        results = [function.__annotations__.get("return") for function in functions]
        if is_class:
            results += fields(thing).values()
        for result in results:
            found += [kind for kind in classes_in(result) if kind not in found]
    return found


def fields(kind):
    return {name: hint for name, hint in inspect.get_annotations(kind).items() if name[0] != "_"}


def path(thing):
    return f"{thing.__module__}.{thing.__qualname__}"


def entries(thing, section):
    """The type that a section of a docstring gives for each name."""
    listed = NumpyDocString(inspect.getdoc(thing))[section]
    return {name: entry.type for entry in listed for name in entry.name.split(", ")}


def errors(thing, *unchecked):
    found = validate(path(thing))["errors"]
    return [error for error in found if error[0] not in UNCHECKED.union(unchecked)]


EXPORTED = [getattr(module, name) for module in MODULES for name in module.__all__]
PUBLIC = with_returned_classes(EXPORTED)
CLASSES = [thing for thing in PUBLIC if isinstance(thing, type)]
MEMBERS = {
    function: isinstance(inspect.getattr_static(kind, name), property)
    for kind in CLASSES
    for name, function in members(kind).items()
}
METHODS = [function for function, is_property in MEMBERS.items() if not is_property]
PROPERTIES = [function for function, is_property in MEMBERS.items() if is_property]


def test_the_objects_that_methods_return_are_found():
    names = {kind.__name__ for kind in CLASSES}
    assert names >= {"Explanation", "Scorecard", "ScorecardRow", "TreeView"}


@pytest.mark.parametrize("thing", PUBLIC, ids=path)
def test_a_class_or_function_is_documented(thing):
    # Users never construct the classes that are only returned, so those list no parameters.
    assert errors(thing, *([] if thing in EXPORTED else ["PR01"])) == []


@pytest.mark.parametrize("method", METHODS, ids=path)
def test_a_method_is_documented(method):
    # The examples are on the class. numpydoc takes only a function with a yield statement for a
    # generator, so one that returns a generator would have to say Returns, not Yields.
    returns_generator = ["RT01"] if entries(method, "Yields") else []
    assert errors(method, "EX01", *returns_generator) == []


@pytest.mark.parametrize("getter", PROPERTIES, ids=path)
def test_a_property_is_documented(getter):
    assert errors(getter, "EX01") == []  # The examples are on the class.


@pytest.mark.parametrize("thing", EXPORTED + METHODS, ids=path)
def test_the_documented_defaults_are_those_of_the_signature(thing):
    parameters = inspect.signature(thing).parameters
    defaults = {name: p.default for name, p in parameters.items() if p.default is not p.empty}
    documented = {
        name: kind.partition("default=")[2].replace('"', "'")
        for name, kind in entries(thing, "Parameters").items()
        if "default=" in kind
    }
    assert documented == {name: repr(value) for name, value in defaults.items()}


def fitted_attributes(kind):
    names = set(dir(kind))
    if kind is adaboost_cpp.Rule:  # It has no properties: fit sets its attributes.
        names |= vars(kind(len).fit([[0], [1]], [0, 1])).keys()
    if not any(hasattr(kind, name) for name in ("staged_predict", "settings_")):
        names.discard("history_")  # All ensembles inherit it, but only boosters have rounds.
    return {name for name in names if name.endswith("_") and not name.startswith("_")}


@pytest.mark.parametrize("kind", [k for k in CLASSES if issubclass(k, BaseEstimator)], ids=path)
def test_an_estimator_lists_exactly_its_fitted_attributes(kind):
    assert entries(kind, "Attributes").keys() == fitted_attributes(kind)


def test_a_returned_object_lists_exactly_its_attributes():
    X, y = load_iris(return_X_y=True)
    stump = adaboost_cpp.Stump().fit(X, y)
    for result in (stump.tree_, stump.explain(X), stump.scorecard(), stump.scorecard().rows[0]):
        names = {name for name in dir(result) if not name.startswith("_")}
        attributes = {name for name in names if not callable(getattr(result, name))}
        assert entries(type(result), "Attributes").keys() == attributes


@pytest.mark.parametrize("thing", PUBLIC, ids=path)
def test_the_examples_run_as_shown(thing, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    examples = doctest.DocTestParser().get_doctest(thing.__doc__, {}, path(thing), None, None)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(examples)
    plt.close("all")
    assert attempted > 0
    assert failed == 0


def test_the_package_imports_when_python_drops_docstrings():
    program = "import adaboost_cpp; print(adaboost_cpp.Stump.__doc__)"
    assert subprocess.check_output([sys.executable, "-OO", "-c", program]).strip() == b"None"
