# Runs .ci/run on Linux, for test.yml and newest.yml.
name: CI

on:
  workflow_call:
    inputs:
      newest:
        description: Take the newest release of each package, and not the held one
        type: boolean
        default: false

permissions:
  contents: read

jobs:
  run:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
          fetch-depth: 0  # some tests run earlier releases
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          generate-run-shell: false
      - name: Let the grader's sandbox make a user namespace, which Ubuntu restricts
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Remove the upper bounds
        if: inputs.newest
        run: |
          sed -i -E 's/,<[0-9.]+"/"/g' pyproject.toml
          sed -i -E 's/": "~?([0-9])/": ">=\1/' tests/interop/package.json
      - run: bash .ci/run
