# For conda users and Binder. Run it from this folder: conda env create -f environment.yml
name: mcp-lab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pip
  # Everything else comes from pyproject.toml, at the versions that it holds. conda-forge's mcp is
  # a major version behind.
  - pip:
      - -e .
