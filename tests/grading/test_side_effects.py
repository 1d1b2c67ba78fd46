"""An answer that may rely on something that the grader leaves out cannot be marked `failed`."""

import pytest

from mcp_lab.grading import versions
from mcp_lab.grading.notebooks import read_notebook
from mcp_lab.grading.slicing import Script
from mcp_lab.practice.exercises import all_exercises
from mcp_lab.practice.exercises.catalog import find
from tests.grading.handing_in import as_bytes, checked, worked
from tests.lessons.judging import known

ID = "04.1"
WRONG = checked(ID, "def folder_of(uri):\n    return uri")


def unless_it_passes(exercise_id, notebook):
    exercise = find(exercise_id)
    read = read_notebook(as_bytes(notebook), exercise.notebook.name)
    found = versions.in_notebook(read, Script(exercise.notebook, read.code), exercise)
    assert found.versions
    return found.mark


@pytest.mark.parametrize(
    "cell",
    [
        "import os\nos.environ['HOST'] = 'barn'",
        "import os\nos.environ.update(HOST='barn')",
        "import os\nhost = os.environ.setdefault('HOST', 'barn')",
        "from os import environ as env\nenv |= {'HOST': 'barn'}",
        "import os\nenv = os.environ\nenv['HOST'] = 'barn'",
        "import os\ndef prepare():\n    os.environ['HOST'] = 'barn'\nready = prepare()",
        "from dotenv import load_dotenv\nfound = load_dotenv()",
        "%env HOST=barn",
        "%cd data",
        "cd /data",
        "from os import chdir as go\ngo('data')",
        "import sys\nsys.path.insert(0, 'lib')",
        "import sys\nsys.path += ['lib']",
        "import urllib.parse\nurllib.parse.urlsplit = print",
        "import urllib.parse\nurllib.parse.uses_netloc.append('dog')",
        "import json\nsetattr(json, 'loads', print)",
        "import builtins\nbuiltins.HOST = 'barn'",
        "globals()['HOST'] = 'barn'",
        "from unittest.mock import patch\npatch('os.name', 'nt').start()",
        "import mimetypes\nmimetypes.add_type('text/dog', '.dog')",
        "import random\nrandom.seed(1)",
        "from pathlib import Path\nPath('hosts').write_text('barn')",
        "with open('hosts', mode='w') as file:\n    print('barn', file=file)",
        "%%writefile helper.py\nHOST = 'barn'",
        "!echo barn > hosts",
        "%pip install yarl",
        "import subprocess\ndone = subprocess.run(['make'])",
    ],
)
def test_a_lasting_effect_in_another_cell_asks_for_review(cell):
    mark = unless_it_passes(ID, worked(ID, WRONG, last=[cell]))
    assert mark.status == "needs review" and "the grader does not run" in mark.why


@pytest.mark.parametrize(
    "cell",
    [
        "print(folder_of('file:///barn'))",
        "from urllib.parse import urlsplit\nurlsplit('file:///barn')",
        "import os\nos.environ.get('HOME')\nprint(os.getcwd())",
        "notes = {}\nnotes['a'] = 1\nnotes.update(b=2)",
        "import os\ndef never_called():\n    os.chdir('data')",
        "open('hosts').read()",
        "folder_of?",
        "%timeit folder_of('a')",
        "%load_ext mcp_lab",
        "import mcp_lab.practice.exercises.judging as judging\njudging.judge = print",
    ],
)
def test_scratch_work_asks_for_no_review(cell):
    assert unless_it_passes(ID, worked(ID, WRONG, last=[cell])).status != "needs review"


@pytest.mark.slow
@pytest.mark.parametrize("lesson", sorted({e.lesson for e in all_exercises() if not e.project}))
def test_neither_a_lesson_nor_its_other_answers_ask_for_review(lesson):
    exercises = [each for each in all_exercises() if each.lesson == lesson and not each.project]
    wrong = {each["id"]: each["code"] for each in known("wrong")}
    for exercise in exercises:
        notebook = worked(exercise.id, checked(exercise.id, wrong[exercise.id]))
        for other in exercises:
            if other != exercise:
                worked(other.id, checked(other.id), notebook=notebook)
        mark = unless_it_passes(exercise.id, notebook)
        assert mark.status != "needs review", mark.why
