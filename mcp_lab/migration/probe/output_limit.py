"""A limit on what a command may write to stdout."""

import codecs
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from mcp import StdioServerParameters

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

MOST_MEGABYTES, MOST_LINES = 64, 20_000
TOO_MUCH_OUTPUT = (
    f"The server wrote more than {MOST_MEGABYTES} MB or {MOST_LINES:,} lines to stdout on one "
    "connection, which is the probe's limit. Only JSON-RPC belongs there."
)


@contextmanager
def limited(
    command: StdioServerParameters, on_limit: Callable[[], None]
) -> Iterator[StdioServerParameters]:
    """The command with an encoding that counts, calls `on_limit` at the limit, and drops the rest.

    The SDK keeps a line until it ends, however long it grows. The decoder is the only thing of
    ours that it will show the bytes to before then.
    """
    real, name = codecs.lookup(command.encoding), f"metered_{secrets.token_hex(8)}"

    class Meter(codecs.IncrementalDecoder):
        def __init__(self, errors: str = "strict") -> None:
            self.inner, self.size, self.lines = real.incrementaldecoder(errors), 0, 0

        def decode(self, input: "ReadableBuffer", final: bool = False) -> str:
            text = self.inner.decode(input, final)
            self.size += memoryview(input).nbytes
            self.lines += text.count("\n")
            if self.size <= MOST_MEGABYTES * 1_000_000 and self.lines <= MOST_LINES:
                return text
            on_limit()
            return ""

    def find(wanted: str) -> codecs.CodecInfo | None:
        if wanted != name:
            return None
        return codecs.CodecInfo(real.encode, real.decode, incrementaldecoder=Meter, name=name)

    codecs.register(find)
    try:
        yield command.model_copy(update={"encoding": name})
    finally:
        codecs.unregister(find)
