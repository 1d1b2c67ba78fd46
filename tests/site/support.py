"""Reading and serving the built site."""

import re
from contextlib import contextmanager
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from bs4 import BeautifulSoup

from mcp_lab.notebook.language import available
from scripts.website.build import folder

LAPTOP, PHONE = {"width": 1280, "height": 680}, {"width": 360, "height": 740}
CHINESE = re.compile("[\u4e00-\u9fff]")
in_each_language = pytest.mark.parametrize("language", available())


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@contextmanager
def serving(directory):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=directory)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@cache
def read(file):
    return BeautifulSoup(file.read_text(encoding="utf-8"), "html.parser")


def lesson_page(site, lesson, language):
    return read(site / folder(language) / "notebooks" / f"{lesson.stem}.html")
