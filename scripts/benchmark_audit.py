"""Time `mcp-lab audit` and `mcp-lab migrate`, in CPU seconds, which other programs disturb least.

python scripts/benchmark_audit.py              generated trees of 50,000 to 200,000 lines
python scripts/benchmark_audit.py FOLDER...    real trees, which are not changed
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

HEADER = """\
import logging
from mcp.server.fastmcp import Context
from .part_{previous} import Service as Earlier

logger = logging.getLogger(__name__)

class Service:
    def __init__(self, ctx):
        self.ctx = ctx
        self.earlier = Earlier(ctx)

    async def run(self):
        await self.ctx.info("running")

async def tool(ctx: Context):
    await Service(ctx).run()
"""
FUNCTION = """
def total_{number}(rows: list[dict[str, int]], limit: int = 10) -> int:
    \"\"\"Add up the sizes under the limit.\"\"\"
    result = 0
    for row in rows:
        if row.get("size", 0) < limit:
            result += row["size"]
    logger.info("total %s of %s rows", result, len(rows))
    return result
"""
LINES_PER_FILE = 400


def generate(folder: Path, lines: int) -> None:
    """Every file passes its context on to the one before, and every file needs a rewrite."""
    functions = (LINES_PER_FILE - HEADER.count("\n")) // FUNCTION.count("\n")
    body = "".join(FUNCTION.format(number=number) for number in range(functions))
    for index in range(lines // LINES_PER_FILE):
        text = HEADER.format(previous=max(index - 1, 0)) + body
        padding = "\n" * (LINES_PER_FILE - text.count("\n"))
        (folder / f"part_{index}.py").write_text(text + padding, encoding="utf-8")


def seconds(command: str, folder: Path) -> float:
    before = os.times()  # On Windows this leaves out child processes.
    done = subprocess.run([sys.executable, "-m", "mcp_lab", command, folder], capture_output=True)
    if b"Traceback" in done.stderr:
        sys.exit(done.stderr.decode())
    after = os.times()
    user = after.children_user - before.children_user
    system = after.children_system - before.children_system
    return user + system


def measure(folder: Path) -> None:
    lines = sum(path.read_bytes().count(b"\n") for path in folder.rglob("*.py"))
    audit, migrate = seconds("audit", folder), seconds("migrate", folder)
    print(
        f"{lines:>9,} lines  audit {audit:5.1f} s  migrate {migrate:5.1f} s"
        f"  {migrate / audit:.2f} x",
        flush=True,
    )


def main() -> None:
    if sys.argv[1:]:
        for name in sys.argv[1:]:
            measure(Path(name))
        return
    for size in (50_000, 100_000, 200_000):
        with tempfile.TemporaryDirectory(prefix="mcp-lab-") as name:
            generate(Path(name), size)
            measure(Path(name))


if __name__ == "__main__":
    main()
