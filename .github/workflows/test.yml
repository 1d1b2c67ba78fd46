# All of .ci/run on Linux, and the README's commands on each system that a learner may have.
name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  everything:
    uses: ./.github/workflows/ci.yml

  readme:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      UV_PYTHON: ${{ matrix.python }}
    # Each step is one command in the system's own shell, which on Windows is PowerShell.
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
          fetch-depth: 0  # some tests run earlier releases
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - run: pip install uv
      - run: uv run mcp-lab init
      - run: uv run mcp-lab doctor
      # `mcp-lab` serves until it is stopped, so these tests start it, ask for lesson 00 and stop it.
      - run: uv run pytest -m slow tests/course/test_launch.py
      - run: uv run pytest
        env:
          # With CI set, a test fails where it would skip on a learner's machine.
          CI: ""
