"""What ``help`` shows of the public functions and constructors."""

import inspect
import re

import pytest

import fsic

#: Users get these from a function, and never construct them.
RETURNED = {"DataWarning", "Power", "Region", "Result", "Selection", "Surfaces"}
PUBLIC = {
    name: getattr(module, name)
    for module in (fsic, fsic.datasets, fsic.widgets, fsic.sklearn)
    for name in module.__all__
    if callable(getattr(module, name)) and name not in RETURNED
} | {"register": fsic.r_bridge.register}
PUBLIC |= {f"causal.{name}": getattr(fsic.causal, name) for name in fsic.causal.__all__}


def sections(name):
    """A numpydoc docstring's sections, by heading."""
    _, *parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(PUBLIC[name]), flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


@pytest.mark.parametrize("name", PUBLIC)
def test_the_signature_spells_out_every_option(name):
    parameters = inspect.signature(PUBLIC[name]).parameters.values()
    variadic = [p.name for p in parameters if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    # These go to the user's own test.
    passed_on = ["test_options"] if name in ("power", "sample_size") else []
    assert variadic == (["more"] if name in ("two_sample_test", "TwoSampleExplorer") else passed_on)


@pytest.mark.parametrize("name", PUBLIC)
def test_the_docstring_names_each_parameter_and_no_other(name):
    text = sections(name).get("Parameters", "")
    entries = set(re.findall(r"\w+", " ".join(re.findall(r"^\S[^:\n]*", text, re.MULTILINE))))
    mentioned = set(re.findall(r"``(\w+)``", text))
    assert entries <= inspect.signature(PUBLIC[name]).parameters.keys() <= entries | mentioned


@pytest.mark.parametrize("name", PUBLIC)
def test_the_docstring_says_what_is_returned(name):
    returns = inspect.signature(PUBLIC[name]).return_annotation
    assert returns is None or sections(name).get("Returns")


@pytest.mark.parametrize("name", PUBLIC)
def test_the_docstring_has_an_example(name):
    assert ">>>" in sections(name).get("Examples", "")
