"""What a submission may see while it runs: a bare environment and, with bubblewrap, few files."""

import os
import shutil
import site
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import mcp_lab
from mcp_lab.lessons import LESSON_FILES, added, originals

DISK_BYTES = 512 * 2**20

# Parts of an installation prefix, never all of it: people keep projects in /usr/src, and make
# virtual environments in the folder that holds their work.
_PROGRAMS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "pyvenv.cfg")
_SYSTEM = (
    "/usr/share",
    "/etc/alternatives",
    "/etc/fonts",
    "/etc/hosts",
    "/etc/ld.so.cache",
    "/etc/nsswitch.conf",
    "/etc/pki/ca-trust",
    "/etc/pki/tls/certs",
    "/etc/ssl/certs",
)


class NoSandbox(Exception):
    """Bubblewrap cannot be used here, and why."""


@dataclass(frozen=True)
class Bubblewrap:
    program: str
    can_limit_size: bool

    @classmethod
    def find(cls) -> "Bubblewrap":
        """Bubblewrap, once it has been seen to start this Python."""
        program = shutil.which("bwrap")
        if not program:
            raise NoSandbox("bubblewrap (bwrap) is not installed; it runs on Linux and in WSL 2")
        usage = subprocess.run([program, "--help"], capture_output=True).stdout
        found, scratch = cls(program, b"--size" in usage), Path("/tmp/mcp-lab")
        attempt = subprocess.run(
            [*found.command(scratch), sys.executable, "-c", "import mcp_lab"],
            env=environment(scratch),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if attempt.returncode:
            raise NoSandbox(f"bubblewrap does not work here: {attempt.stderr.strip()}")
        return found

    def command(self, scratch: Path) -> list[str]:
        """The prefix that confines a command. Whatever it writes stays in memory."""
        command = [self.program, "--unshare-all", "--die-with-parent", "--new-session"]
        command += ["--as-pid-1", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"]
        size = ["--size", str(DISK_BYTES)] if self.can_limit_size else []
        for writable in ("/dev/shm", str(scratch)):
            command += [*size, "--tmpfs", writable]
        visible = _visible()
        for path in visible:
            command += ["--ro-bind", str(path), str(path)]
        # What `import_jsonschema_quickly` does, for the servers that a project's check starts. Each
        # would spend half of its time on a grammar that it never uses.
        if (grammar := find_spec("rfc3987_syntax")) and grammar.origin:
            package = os.path.dirname(grammar.origin)
            command += ["--tmpfs", package, "--remount-ro", package]
        # A virtual environment's python may reach the real one through links that lie elsewhere.
        link = Path(sys.executable)
        while link.is_symlink():
            link = Path(os.path.normpath(link.parent / link.readlink()))
            if not any(link.is_relative_to(path) for path in visible):
                command += ["--symlink", str(link.resolve()), str(link)]
                break
        return [*command, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", str(scratch)]


def environment(scratch: Path) -> dict[str, str]:
    """Variables for a submission. It is a list of what is given, so no secret can be missed."""
    return {
        **dict.fromkeys(("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"), str(scratch)),
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch)),
        **dict.fromkeys(("USER", "USERNAME"), "learner"),
        **{name: os.environ[name] for name in ("SYSTEMROOT", "COMSPEC") if name in os.environ},
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.defpath]),
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",  # so that an answer gets the same mark every time
        "no_proxy": "*",  # asking macOS for its proxies can crash a forked process
        "OPENBLAS_NUM_THREADS": "1",
    }


def _visible() -> list[Path]:
    prefixes = ("/", "/usr", "/usr/local", sys.base_prefix, sys.prefix)
    paths = []
    for prefix in prefixes:
        paths += [Path(prefix, part) for part in _PROGRAMS]
    paths += map(Path, [*_SYSTEM, *mcp_lab.__path__, str(originals())])
    if own := added():  # its lessons only, since the submissions may lie beside them
        for notebook in own.glob(LESSON_FILES):
            paths += [notebook, own / notebook.name[:2]]
    if site.ENABLE_USER_SITE:
        paths.append(Path(site.getusersitepackages()))
    existing = {path for path in paths if path.exists()}
    existing |= {path.resolve() for path in existing}
    # A folder brings along what is inside it.
    return sorted(path for path in existing if existing.isdisjoint(path.parents))
