"""Executing a notebook as the stored outputs were made."""

import tempfile
from typing import Any

from mcp_lab.course.launch import ThisPython


def execute(notebook: Any) -> None:
    """Run a notebook in an empty folder, with nobody present to click."""
    from jupyter_client.manager import AsyncKernelManager
    from nbclient import NotebookClient

    with tempfile.TemporaryDirectory(prefix="mcp-lab-") as folder:
        NotebookClient(
            notebook,
            km=AsyncKernelManager(kernel_spec_manager=ThisPython()),
            timeout=300,
            record_timing=False,
            store_widget_state=False,
            resources={"metadata": {"path": folder}},
        ).execute(cleanup_kc=True)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = _join_neighbors(cell.outputs)


def _join_neighbors(outputs: list[Any]) -> list[Any]:
    """Join adjacent pieces of a stream. nbclient's own option also moves them past displays."""
    joined: list[Any] = []
    for output in outputs:
        if joined and "name" in output and output.name == joined[-1].get("name"):
            joined[-1].text += output.text
        else:
            joined.append(output)
    return joined
