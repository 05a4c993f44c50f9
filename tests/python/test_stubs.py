"""The type stubs are written by hand, so they are checked against the extension."""

import ast
import re
from pathlib import Path

import pytest

from bloomline import _core

STUBS = ast.parse(Path(_core.__file__).with_name("_core.pyi").read_text())
ALL_CLASSES = {node.name: node for node in STUBS.body if isinstance(node, ast.ClassDef)}
CLASSES = [node for name, node in ALL_CLASSES.items() if hasattr(_core, name)]


def body_with_bases(stub):
    return [
        node for base in stub.bases for node in body_with_bases(ALL_CLASSES[base.id])
    ] + stub.body


@pytest.mark.parametrize("stub", CLASSES, ids=lambda node: node.name)
def test_every_public_member_has_a_docstring_and_a_matching_stub(stub):
    members = vars(getattr(_core, stub.name))
    body = body_with_bases(stub)
    declared = {node.name: node for node in body if isinstance(node, ast.FunctionDef)}
    public = {name for name in members if not name.startswith("_")}
    assert public <= set(declared) <= set(members)
    for name in public | {"__init__"}:
        if isinstance(members[name], property):
            assert members[name].__doc__
            continue
        signature, docstring, _ = members[name].__nb_signature__[0]
        arguments = declared[name].args.args + declared[name].args.kwonlyargs
        names = [argument.arg for argument in arguments if argument.arg not in ("self", "cls")]
        assert docstring
        assert re.findall(r"(\w+): ", signature) == names
