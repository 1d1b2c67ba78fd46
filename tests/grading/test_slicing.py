"""What is cut out of a notebook with an answer, and what is read as a reach into the lab."""

import ast

import pytest

from mcp_lab.grading.cannot_run import why_it_cannot_run
from mcp_lab.grading.lab_internals import use_of_internals
from mcp_lab.grading.programs import run_steps
from mcp_lab.grading.slicing import Script
from mcp_lab.lessons import find_lesson


def sliced(*cells):
    script, answer = Script(find_lesson("04"), enumerate(cells, 1)), ast.Name("f", ast.Load())
    return script.program(answer, script.needs(answer, script.end))


TOOLS = "class S:\n    def tool(self):\n        return self.all.append\n    all = []\ns = S()"
CASES = {
    "a helper's helper": ["def a(): return 7", "def b(): return a()", "def f(): return b()"],
    "the latest definition": ["n = stray()", "n = 7", "def f(): return n"],
    "a value as it was then": ["n = 7\nm = n", "n = stray()", "def f(): return m"],
    "a call as it was then": ["n = 7\ndef g(): return n\nm = g()", "n = 0", "def f(): return m+n"],
    "a local is no global": ["n = stray()", "def f():\n    n = 7\n    return n"],
    "nor is a loop's variable": ["x = stray()", "n = sum(x for x in [3, 4])\nf = lambda: n"],
    "added to": ["n = 3", "n += 4", "def f(): return n"],
    "filled in a loop": ["d = {}", "for k in [7]:\n    d[1] = k", "def f(): return d[1]"],
    "appended, and shown": ["a = []", "a.append(7); stray(a)", "a.count(stray())", "f = a.pop"],
    "a registered tool": [TOOLS, "@s.tool()\ndef t(): return 7", "def f(): return s.all[0]()"],
    "a guarded import": [
        "try:\n    import nope as n\nexcept ImportError:\n    n = 7\nf = lambda: n"
    ],
    "a patched module": ["import math", "math.floor = stray()", "def f(): return math.floor(7.5)"],
    "dotted imports": ["import xml.dom\nimport xml.sax", "def f(): return xml.dom.NOT_FOUND_ERR-1"],
    "a star import": ["from math import *", "def f(): return floor(7.5)"],
    "a quoted type": [
        "T = 7\nimport inspect",
        "def f(a: 'T' = 0):\n    return inspect.get_annotations(f, eval_str=True)['a']",
    ],
    "postponed types": ["from __future__ import annotations", "def f() -> Nope: return 7"],
    "a later builtin": ["def g(): return len('seven!!')\nn = g()\nf = lambda: n"],
    "defined further down": ["m = n + 1\ndef f(): return m", "n = k * 2", "k = 3"],
    "a broken redefinition": ["def g(): return 7", "def g(: return 0", "def f(): return g()"],
    "text at the margin": ['oops(\nT = """\ndef 7\n"""\ndef f(): return int(T[5])\nx = )'],
    "indented, with a magic": ["  %time n = 7\n  def f():\r\n      return n"],
    "the lesson's import": ["def f(): return int(Path('7').name)"],
}


@pytest.mark.parametrize("cells", CASES.values(), ids=CASES)
def test_an_answer_gets_what_it_needs_and_nothing_else(cells):
    program, names = sliced(*cells), {}
    assert "stray" not in program.text
    assert not run_steps(program, names, wait=None)
    assert names["f"]() == 7


@pytest.mark.parametrize(
    "code",
    [
        "from mcp_lab.practice.exercises import all_exercises",
        "from mcp_lab import lessons as l",
        "import mcp_lab as m\nm.practice.check",
        "from mcp_lab.practice import check\ndef f(): return check",
        "def f(): exec(text)",
        "import sys as s\ns.modules['a']",
        "from inspect import stack",
        "def f(g): return getattr(g, '__globals__')",
        "open(folder / 'exercises.toml')",
        "from mcp import Client\ndef f(): Client.call_tool = None",
    ],
)
def test_a_reach_is_seen(code):
    assert use_of_internals(ast.parse(code).body)


@pytest.mark.parametrize(
    "code",
    [
        "from mcp_lab.puppy.guard import uri_to_path",
        "try:\n    import re\n    from mcp_lab.practice import check\nfinally: pass",
        "import re, sys\nre.compile('eval(')\nprint(1, file=sys.stderr)",
        "def compile(x): pass\ndef f(exec): return compile(exec)",
        "from mcp import types\ndef f(types): types.seen = True",
        "import os\nos.environ['A'] = 'b'",
        'def f():\n    "Unlike mcp_lab/puppy/guard.py, this does not call eval."',
    ],
)
def test_ordinary_code_is_not_taken_for_one(code):
    assert not use_of_internals(ast.parse(code).body)


def test_only_syntax_that_a_newer_python_takes_cannot_be_run():
    newer, broken = sliced("def f[T](a: T): return 7"), sliced("def f(a) return 7")
    errors = run_steps(newer, {}, wait=None)  # none, if this Python is new enough
    assert why_it_cannot_run("SyntaxError", newer) == ("needs a newer Python" if errors else "")
    assert run_steps(broken, {}, wait=None) and not why_it_cannot_run("SyntaxError", broken)
