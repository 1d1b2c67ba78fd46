"""A flashcard schedule that release 0.1.0 stored carries on."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime

import pytest
from fsrs import Rating

from mcp_lab.practice import progress
from mcp_lab.practice.interview.bank import select
from mcp_lab.practice.interview.schedule import Deck
from scripts.harness import released
from tests.practice.interview.proofs import BY_ID
from tests.support import missing

pytestmark = pytest.mark.slow

STUDY = """
import itertools, json
from datetime import UTC, datetime
from fsrs import Rating
from mcp_lab.practice.interview.bank import all_questions
from mcp_lab.practice.interview.schedule import Deck

def deck(month):
    return Deck(all_questions(), lambda: datetime(2027, month, 1, tzinfo=UTC))

for question, rating in zip(all_questions(), itertools.cycle(Rating)):
    deck(1).rate(question, rating)
later = deck(2)
print(json.dumps({q.id: later.waits(q)[Rating.Good].total_seconds() for q in later.due()}))
"""


def test_every_card_comes_back_when_the_release_promised(tmp_path, progress_file):
    source = tmp_path / "released"
    try:
        released.check_out(source)
    except (OSError, subprocess.CalledProcessError):
        missing(f"commit {released.COMMIT} is out of reach; this takes git and a full clone")
    env = os.environ | {"PYTHONPATH": str(source)}
    promised = json.loads(
        subprocess.check_output([sys.executable, "-c", STUDY], cwd=source, env=env)
    )
    before = json.loads(progress_file.read_bytes())["cards"]
    assert promised.keys() == before.keys() < BY_ID.keys()

    for core in (False, True):
        deck = Deck(select(core=core), lambda: datetime(2027, 2, 1, tzinfo=UTC))
        assert {q.id: deck.waits(q)[Rating.Good].total_seconds() for q in deck.due()} == promised

    old, new = deck.next_question(), deck.unseen()[0]
    deck.rate(old, Rating.Good)
    deck.rate(new, Rating.Good)
    after = progress.load()["cards"]
    assert {name for name in after if after[name] != before.get(name)} == {old.id, new.id}
    assert after[old.id]["card_id"] == before[old.id]["card_id"]
