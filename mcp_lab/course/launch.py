"""Running JupyterLab, and its kernels, in the environment that MCP Lab is installed in."""

import errno
import json
import os
import secrets
import socket
import sysconfig
import tempfile
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlencode

import zmq
from jupyter_client.kernelspec import KernelSpecManager
from traitlets import default

from mcp_lab.course import owners
from mcp_lab.folder_record import FOLDER_RECORD
from mcp_lab.lessons import CourseError, lessons
from mcp_lab.notebook.language import ENGLISH, _, locale
from mcp_lab.notebook.patches import import_jsonschema_quickly

LOOPBACK = "127.0.0.1"
LAYOUTS = FOLDER_RECORD.with_name("workspaces")


class ThisPython(KernelSpecManager):
    """Offers one kernel, "python3", which is the running interpreter.

    A "python3" kernelspec that the user once installed would otherwise win, and start a Python
    that has never heard of the course. With nowhere to look, Jupyter uses its native kernel.
    """

    @default("kernel_dirs")
    def _kernel_dirs_default(self) -> list[str]:
        return []


def use_page_defaults() -> None:
    """Have the JupyterLab that this process serves read the settings in `jupyter/labconfig`.

    They turn off the news prompt, render links to the docs, and draw every cell when a notebook
    opens. Drawn on demand, cells change height and move a panel from under the pointer.
    """
    _prepend("JUPYTER_CONFIG_PATH", str(Path(__file__).parent.with_name("jupyter")))


def use_language(language: str, scratch: Path) -> None:
    """Have JupyterLab's own menus default to a language, if its language pack is installed."""
    if language != ENGLISH:
        settings = {"@jupyterlab/translation-extension:plugin": {"locale": locale(language)}}
        file = scratch / "labconfig" / "default_setting_overrides.json"
        file.parent.mkdir()
        file.write_text(json.dumps(settings), encoding="utf-8")
        _prepend("JUPYTER_CONFIG_PATH", str(scratch))


def require_free(port: int) -> None:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            problem = _(
                "Port {port} is in use, perhaps by an MCP Lab that is still running. "
                "Choose another, or leave out --port."
            )
        else:
            problem = _(
                "This computer does not let you use port {port}. "
                "Choose another, or leave out --port."
            )
        raise CourseError(problem.format(port=port)) from None


def run_jupyterlab(
    folder: Path, *, language: str, port: int | None, browser: bool, ready: Callable[[str], None]
) -> None:
    """Serve `folder` on loopback until interrupted. `ready` gets the address of lesson 00."""
    import_jsonschema_quickly()
    from jupyterlab.labapp import LabApp

    # So that `python` and `mcp-lab` in a terminal or a `!` line are this environment's.
    _prepend("PATH", sysconfig.get_path("scripts"))
    # And so that they act on this folder. A terminal starts where the server does.
    folder = folder.resolve()
    os.environ["MCP_LAB_FOLDER"] = str(folder)
    os.chdir(folder)
    use_page_defaults()
    token = os.environ.get("JUPYTER_TOKEN") or secrets.token_hex(24)
    first_page = f"lab/tree/{lessons()[0].name}"
    # These outrank the user's own Jupyter configuration, which may listen widely with no token.
    options: dict[str, object] = {
        "ServerApp.ip": LOOPBACK,
        "IdentityProvider.token": token,
        "ServerApp.root_dir": folder,
        "ServerApp.open_browser": browser,
        "ServerApp.allow_root": True,
        "ServerApp.answer_yes": True,
        "ServerApp.log_level": "ERROR",
        "ServerApp.kernel_spec_manager_class": f"{__name__}.{ThisPython.__name__}",
        "LabApp.default_url": f"/{first_page}",
        "LabApp.open_browser": browser,
        "LabApp.log_level": "ERROR",
        "LabApp.news_url": None,
        "LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "LabApp.extension_manager": "readonly",
    }
    if zmq.has("curve"):
        options["MappingKernelManager.transport_encryption"] = "auto"
    if port is not None:
        options |= {"ServerApp.port": port, "ServerApp.port_retries": 0}
    with tempfile.TemporaryDirectory(prefix="mcp-lab-") as scratch, owners.handing_over(folder):
        # JupyterLab would keep one layout for all of a user's folders. Root leaves a learner's be.
        layouts = Path(scratch) if owners.is_visiting(folder) else folder / LAYOUTS
        options["LabApp.workspaces_dir"] = layouts
        arguments = [f"--{name}={value}" for name, value in options.items()]
        use_language(language, Path(scratch))
        server = LabApp.initialize_server(arguments)  # type: ignore[no-untyped-call]
        terminals = server.web_app.settings.get("terminal_manager")
        if terminals and "shell_command" not in server.terminado_settings:
            # When output is redirected, Jupyter asks for a login shell, which would reset PATH.
            terminals.shell_command = terminals.shell_command[:1]
        address = f"{server.connection_url}{first_page}?{urlencode({'token': token})}"
        server.io_loop.add_callback(ready, address)
        server.start()


def _prepend(variable: str, folder: str) -> None:
    os.environ[variable] = os.pathsep.join(filter(None, [folder, os.environ.get(variable)]))
