"""What the tests and the scripts share: running notebooks, and driving JupyterLab."""
