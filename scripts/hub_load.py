"""Run a class on a real JupyterHub, and report the memory per learner.

Starts a hub on loopback from deploy/jupyterhub_config.py, with a temporary home in place of each
account. Every learner then runs one lesson at the same time, with one exercise solved, and must
end with no error and only that pass in their own progress file.

Needs Linux, `jupyterhub` in this environment and `configurable-http-proxy` on PATH.
"""

import argparse
import json
import os
import secrets
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx2
import psutil
import websocket
from jupyter_client.session import Session

from mcp_lab.lessons import find_lesson
from mcp_lab.practice import progress
from mcp_lab.practice.exercises import Exercise, all_exercises

CONFIG = Path(__file__).parent.parent / "deploy" / "jupyterhub_config.py"
SECONDS = 900
OVERRIDES = """
exec(open({config!r}, encoding="utf-8").read())
c.JupyterHub.bind_url = "http://127.0.0.1:{ports[0]}"
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{ports[1]}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{ports[2]}"
c.JupyterHub.authenticator_class = "null"
c.JupyterHub.spawner_class = "simple"
c.SimpleLocalProcessSpawner.home_dir_template = {homes!r}
c.Spawner.cmd[-1] += " --allow-root"
c.JupyterHub.services = [dict(name="load", api_token={token!r})]
c.JupyterHub.load_roles = [
    dict(name="load", services=["load"], scopes=["admin:users", "admin:servers", "access:servers"])
]
"""


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + SECONDS
    while time.monotonic() < deadline:
        with suppress(httpx2.TransportError):
            if condition():
                return
        time.sleep(1)
    raise TimeoutError


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def hub(folder: Path) -> Iterator[tuple[httpx2.Client, psutil.Process]]:
    ports, token = [free_port() for _ in range(3)], secrets.token_hex()
    homes = str(folder / "{username}")
    config = OVERRIDES.format(config=str(CONFIG), ports=ports, homes=homes, token=token)
    (folder / "jupyterhub_config.py").write_text(config, encoding="utf-8")
    process = subprocess.Popen([sys.executable, "-m", "jupyterhub"], cwd=folder, stdout=sys.stderr)
    try:
        with httpx2.Client(
            base_url=f"http://127.0.0.1:{ports[0]}",
            headers={"Authorization": f"token {token}"},
            timeout=SECONDS,
            trust_env=False,
        ) as api:
            wait_until(lambda: process.poll() is not None or api.get("/hub/api/").is_success)
            yield api, psutil.Process(process.pid)
    finally:
        process.terminate()
        process.wait()


def sign_in(api: httpx2.Client, name: str) -> None:
    api.post(f"/hub/api/users/{name}").raise_for_status()
    api.post(f"/hub/api/users/{name}/server").raise_for_status()
    wait_until(lambda: api.get(f"/hub/api/users/{name}").json()["server"])
    landing = api.get(f"/user/{name}/", follow_redirects=True).raise_for_status()
    assert landing.url.path.endswith(find_lesson("00").name), landing.url
    tracker = api.get(f"/user/{name}/lab/api/settings/@jupyterlab/notebook-extension:tracker")
    assert tracker.json()["schema"]["properties"]["windowingMode"]["default"] == "none"


def work(api: httpx2.Client, name: str, lesson: Path, solved: Exercise) -> None:
    """Run the learner's copy of the lesson through the hub, as JupyterLab would."""
    request = {"path": lesson.name, "type": "notebook", "kernel": {"name": "python3"}}
    started = api.post(f"/user/{name}/api/sessions", json=request).raise_for_status().json()
    path = f"/user/{name}/api/kernels/{started['kernel']['id']}/channels"
    address = str(api.base_url.copy_with(scheme="ws", path=path))
    header = {"Authorization": api.headers["Authorization"]}
    with closing(websocket.create_connection(address, SECONDS, header=header)) as kernel:
        for number, cell in enumerate(json.loads(lesson.read_bytes())["cells"], start=1):
            if cell["cell_type"] != "code":
                continue
            may_raise = "raises-exception" in cell["metadata"].get("tags", [])
            code = "".join(cell["source"]).replace(solved.starter.strip(), solved.solution.strip())
            content = {"code": code, "silent": False, "allow_stdin": False, "stop_on_error": False}
            message = Session().msg("execute_request", content) | {"channel": "shell"}
            kernel.send(json.dumps(message, default=lambda date: date.isoformat()))
            while (reply := json.loads(kernel.recv()))["msg_type"] != "execute_reply":
                pass
            if reply["content"]["status"] != "ok" and not may_raise:
                raise RuntimeError(f"{name}, cell {number}: {reply['content'].get('evalue')}")


def megabytes(processes: list[psutil.Process]) -> tuple[float, float]:
    """Proportional and resident set sizes. The first splits shared pages among their users."""
    proportional = resident = 0
    for process in processes:
        with suppress(psutil.Error):
            memory = process.memory_full_info()
            proportional, resident = proportional + memory.pss, resident + memory.rss
    return proportional / 2**20, resident / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learners", type=int, default=20)
    parser.add_argument("--lesson", default="10", help="one that has exercises")
    options = parser.parse_args()
    lesson = find_lesson(options.lesson)
    exercises = [exercise for exercise in all_exercises() if exercise.lesson == lesson.name[:2]]
    solves = {f"learner{n}": exercises[n % len(exercises)] for n in range(options.learners)}

    with (
        tempfile.TemporaryDirectory(prefix="mcp-lab-") as folder,
        ThreadPoolExecutor(len(solves)) as pool,
        hub(Path(folder)) as (api, process),
    ):
        list(pool.map(lambda name: sign_in(api, name), solves))
        servers = [p for p in process.children() if "JUPYTERHUB_USER" in p.environ()]
        assert len(servers) == len(solves)
        peak_pss, peak_rss = dict.fromkeys(servers, 0.0), dict.fromkeys(servers, 0.0)
        copies = {name: Path(folder, name, "mcp-course", lesson.name) for name in solves}
        runs = [pool.submit(work, api, name, copies[name], solves[name]) for name in solves]
        while not all(run.done() for run in runs):
            time.sleep(1)
            for server in servers:
                pss, rss = megabytes([server, *server.children(recursive=True)])
                peak_pss[server] = max(peak_pss[server], pss)
                peak_rss[server] = max(peak_rss[server], rss)
        for run, (name, solved) in zip(runs, solves.items(), strict=True):
            run.result()
            saved = json.loads(copies[name].with_name(progress.FILE_NAME).read_bytes())
            assert list(saved["passed"]) == [solved.id], (name, saved)
        shared, _ = megabytes([process, *(p for p in process.children() if p not in servers)])

    print(f"{len(solves)} learners ran {lesson.name} at once on {os.cpu_count()} cores.")
    print(f"Hub and proxy: {shared:.0f} MB")
    for kind, peaks in (("PSS", peak_pss), ("RSS", peak_rss)):
        middle, most = statistics.median(peaks.values()), max(peaks.values())
        print(f"Peak {kind} per learner: median {middle:.0f} MB, largest {most:.0f} MB")


if __name__ == "__main__":
    main()
