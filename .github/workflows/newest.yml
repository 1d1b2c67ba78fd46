# A failure here breaks nobody's install. It shows what an upgrade would need: docs/dependencies.md.
name: Newest packages

on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  newest:
    uses: ./.github/workflows/ci.yml
    with:
      newest: true
