"""Stopping `--write` at any moment leaves all the files or none, and nothing else."""

import itertools
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from mcp_lab.migration.migrate import files

NAMES = ["a.py", "b.py"]


def drafts(folder):
    for name in NAMES:
        (folder / name).write_text("old")
    return [files.File(folder / name, b"old", "utf-8", "old", "new") for name in NAMES]


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def save_with_signals(changed, number, first, *, is_repeated):
    """Send the signal before the `first` line that is run. Says whether the save got that far."""
    lines = itertools.count()

    def trace(frame, event, argument):
        if frame.f_code.co_filename != files.__file__ or frame.f_code.co_name == "<lambda>":
            return None
        line = next(lines)
        if line == first or (is_repeated and line > first):
            signal.raise_signal(number)
        return trace

    tracer = sys.gettrace()
    sys.settrace(trace)
    try:
        files.save(changed)
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(tracer)
    assert next(lines) <= first, "the signal was lost"
    return False


@pytest.mark.parametrize("is_repeated", [False, True], ids=["once", "held down"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_at_each_line_of_the_save(number, is_repeated, tmp_path, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
    outcomes = set()

    def stop(received, frame):
        # SIGTERM ends a process with no cleanup, so the folder must be in order already.
        assert contents(tmp_path) in (dict.fromkeys(NAMES, "old"), dict.fromkeys(NAMES, "new"))
        outcomes.add(contents(tmp_path)["a.py"])
        raise KeyboardInterrupt

    usual = signal.signal(number, stop)
    try:
        for first in itertools.count():
            if not save_with_signals(drafts(tmp_path), number, first, is_repeated=is_repeated):
                break
            assert signal.getsignal(number) is stop
    finally:
        signal.signal(number, usual)
    assert outcomes == {"old", "new"}


def test_an_exception_just_after_a_file_is_replaced(tmp_path, monkeypatch):
    replace = files.os.replace

    def replace_and_stop(source, target):
        replace(source, target)
        monkeypatch.undo()
        raise KeyboardInterrupt

    monkeypatch.setattr("os.replace", replace_and_stop)
    with pytest.raises(KeyboardInterrupt):
        files.save(drafts(tmp_path))
    assert contents(tmp_path) == dict.fromkeys(NAMES, "old")


def test_another_thread_can_save(tmp_path):
    with ThreadPoolExecutor() as pool:
        pool.submit(files.save, drafts(tmp_path)).result()
    assert contents(tmp_path) == dict.fromkeys(NAMES, "new")
