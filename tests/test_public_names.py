"""The public classes and functions can be looked into, and pickles do not depend on their files."""

import inspect
import pickle
import pickletools

import pytest

import adaboost_cpp
from adaboost_cpp import Rule, Stump, dask, plot, testing

PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (adaboost_cpp, dask, plot, testing)
    for name in module.__all__
}
CLASSES = [name for name, value in PUBLIC.items() if inspect.isclass(value)]


class OwnStump(Stump):
    pass


@pytest.mark.parametrize("name", PUBLIC)
def test_the_source_can_be_read(name):
    keyword = "class" if name in CLASSES else "def"
    source = inspect.getsource(PUBLIC[name]).removeprefix("@fill_docstrings\n")
    assert source.startswith(f"{keyword} {name.split('.')[-1]}(")


@pytest.mark.parametrize("protocol", [2, pickle.HIGHEST_PROTOCOL])
@pytest.mark.parametrize("name", CLASSES)
def test_a_pickle_names_the_package_and_no_module_of_it(name, protocol):
    kind = PUBLIC[name]
    stored = pickle.dumps(kind(len) if kind is Rule else kind(), protocol)
    texts = [text for _, text, _ in pickletools.genops(stored) if isinstance(text, str)]
    assert {text.split()[0] for text in texts if "adaboost_cpp" in text} == {"adaboost_cpp"}
    assert type(pickle.loads(stored)) is kind


def test_a_subclass_is_pickled_as_itself():
    assert type(pickle.loads(pickle.dumps(OwnStump()))) is OwnStump
