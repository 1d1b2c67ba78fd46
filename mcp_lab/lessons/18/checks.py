"""Checks for lesson 18: polling without loss, and wary webhooks. None opens a socket."""

import base64
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from mcp_lab.practice.exercises.cases import case, expect, require
from mcp_lab.practice.exercises.sentences import say
from mcp_lab.puppy.webhooks import signed_headers


async def check_a(answer: Callable[..., Any]) -> None:
    offers: list[tuple[dict[str, list[str]], list[str]]] = [
        ({"bowl.empty": ["webhook"], "walk.due": ["poll"]}, ["walk.due"]),
        ({"walk.due": ["push", "poll"], "bath.due": ["poll", "webhook"]}, ["walk.due", "bath.due"]),
        ({"poll.closed": ["push"], "bark.heard": ["push", "webhook"]}, []),
        ({}, []),
    ]
    for modes, wanted in offers:
        with case(say("event types delivered by `{modes}`", modes=modes)):
            expect(answer([{"name": name, "delivery": modes[name]} for name in modes]), wanted)


async def check_b(answer: Callable[..., Any]) -> None:
    results: list[tuple[str, dict[str, Any], float]] = [
        (say("an interval in milliseconds"), {"hasMore": False, "nextPollMs": 45_000}, 45),
        (say("a fraction of a second"), {"hasMore": False, "nextPollMs": 1500}, 1.5),
        (say("a backlog"), {"hasMore": True, "nextPollMs": 45_000}, 0),
        (say("an interval below the floor"), {"hasMore": False, "nextPollMs": 20}, 1),
        (say("an interval of nothing"), {"hasMore": False, "nextPollMs": 0}, 1),
        (say("no `hasMore`"), {"nextPollMs": 7000}, 7),
    ]
    for description, result, wanted in results:
        for events in ([], [{"eventId": "walk"}]):
            with case(
                say(
                    "{description}: `{result}`",
                    description=description,
                    result=result | {"events": events},
                )
            ):
                expect(answer(result | {"events": events}), wanted)


@dataclass
class _Batch:
    events: list[dict[str, str]]
    cursor: str
    truncated: bool = False
    has_more: bool = False
    next_poll_ms: int = 5000


class _Crash(Exception):
    pass


class _Host:
    """The four functions that an answer is given. Notes each call, and crashes at `fails_at`."""

    def __init__(self, batches: list[_Batch], fails_at: str = "") -> None:
        self.batches, self.fails_at = deepcopy(batches), fails_at
        self.calls: list[str] = []

    def _note(self, call: str) -> None:
        self.calls.append(call)
        require(len(self.calls) < 50, "It keeps going. Stop when a batch has no more.")
        if call == self.fails_at:
            raise _Crash

    async def poll(self, cursor: str | None) -> _Batch:
        self._note(f"poll {cursor}")
        require(self.batches, "It polled again after a batch that had no more.")
        return self.batches.pop(0)

    async def act(self, event: dict[str, str]) -> None:
        self._note(f"act {event['eventId']}")

    async def resync(self) -> None:
        self._note("resync")

    async def save(self, cursor: str) -> None:
        self._note(f"save {cursor}")


async def check_1(answer: Callable[..., Any]) -> None:
    walk, bath, nap = ({"eventId": name} for name in ("walk", "bath", "nap"))
    backlog = [
        _Batch([walk], "q", has_more=True),
        _Batch([], "k", has_more=True),
        _Batch([bath, nap], "m", truncated=True),
    ]
    whole = ["poll x", "act walk", "save q", "poll q", "save k", "poll k"]
    whole += ["resync", "act bath", "act nap", "save m"]
    runs: list[tuple[str, str | None, list[_Batch], list[str]]] = [
        (
            say("a single batch"),
            "x",
            [_Batch([walk, bath], "q")],
            ["poll x", "act walk", "act bath", "save q"],
        ),
        (say("a first poll, with no events"), None, [_Batch([], "q")], ["poll None", "save q"]),
        (
            say("a truncated batch with no events"),
            "x",
            [_Batch([], "q", truncated=True)],
            ["poll x", "resync", "save q"],
        ),
        (say("a backlog of three batches, one empty and one truncated"), "x", backlog, whole),
    ]
    for description, cursor, batches, wanted in runs:
        with case(description):
            host = _Host(batches)
            await answer(cursor, host.poll, host.act, host.resync, host.save)
            expect(host.calls, wanted, "the calls")
    for call in ("act bath", "resync", "poll q", "save q"):
        with case(say("an exception in `{call}`", call=call)):
            host, escaped = _Host(backlog, fails_at=call), True
            with suppress(_Crash):
                await answer("x", host.poll, host.act, host.resync, host.save)
                escaped = False
            expect(host.calls, whole[: whole.index(call) + 1], "the calls")
            require(escaped, "It swallowed the exception. Let it out.")


def _secret(size: int, first: int = 190) -> str:
    return "whsec_" + base64.b64encode(bytes(range(first, first + size))).decode()


async def check_c(answer: Callable[..., Any]) -> None:
    for size in (32, 23, 24, 64, 65, 0):
        with case(say("a secret of {size} bytes", size=size)):
            expect(answer(_secret(size)), 24 <= size <= 64)
    good = _secret(33)
    for description, text in [
        (say("no prefix"), good.removeprefix("whsec_")),
        (say("another prefix"), good.replace("whsec_", "whkey_")),
        (say("a character that is not base64"), f"{good[:20]}!{good[20:]}"),
        (say("base64 that is cut short"), good[:-1]),
    ]:
        with case(say("{description}: `{text}`", description=description, text=text)):
            expect(answer(text), False)
    with case("a secret whose base64 begins with the letters of the prefix"):
        expect(answer("whsec_" + "chew" * 8), True)


async def check_2(answer: Callable[..., Any]) -> None:
    old, new, other, unknown = (_secret(32, first) for first in range(4))
    keys = {"sub_rex": [old, new], "sub_fido": [other], "sub_spot": []}
    body = b'{"eventId":  "walk"}'

    def signed(secret: str, subscription: str = "sub_rex", age: int = 0) -> dict[str, str]:
        at = datetime.now(UTC) - timedelta(minutes=age)
        return signed_headers(secret, subscription, "msg_walk", body, at)

    def without(header: str) -> dict[str, str]:
        return {name: value for name, value in signed(old).items() if name != header}

    for description, headers, sent, wanted in [
        (say("a forged signature"), signed(unknown), body, 401),
        (say("the subscription's first secret"), signed(old), body, 204),
        (say("the subscription's second secret"), signed(new), body, 204),
        (say("a second subscription, with its own secret"), signed(other, "sub_fido"), body, 204),
        (say("another subscription's secret"), signed(other), body, 401),
        (say("a changed body"), signed(old), body.replace(b"walk", b"bath"), 401),
        (say("a replay after ten minutes"), signed(old, age=10), body, 401),
        (say("no signature"), without("webhook-signature"), body, 401),
        (say("a known subscription with no secrets left"), signed(old, "sub_spot"), body, 401),
        (say("an unknown subscription"), signed(old, "sub_lassie"), body, 503),
        (say("no subscription header"), without("x-mcp-subscription-id"), body, 503),
    ]:
        with case(description):
            expect(answer(deepcopy(keys), headers, sent), wanted, "the status")
    with case("a secret that has since been taken out of `keys`"):
        expect(answer({"sub_rex": [new]}, signed(old), body), 401, "the status")


class _Network:
    """A name that turns private after its first look-up, and an endpoint with one answer."""

    def __init__(self, addresses: list[str], status: int) -> None:
        self.addresses, self.status = addresses, status
        self.looked_up: list[str] = []
        self.posted: list[str] = []

    async def look_up(self, host: str) -> list[str]:
        self.looked_up.append(host)
        return list(self.addresses) if len(self.looked_up) == 1 else ["192.168.4.4"]

    async def post_to(self, where: str) -> int:
        self.posted.append(where)
        return self.status


async def check_3(answer: Callable[..., Any]) -> None:
    v4, v6 = "151.101.7.9", "2a04:4e42::9"
    calls: list[tuple[str, list[str], int, list[str], bool]] = [
        (say("a name that turns private after its first look-up"), [v4], 200, [v4], True),
        (say("two public addresses"), [v6, v4], 204, [v6], True),
        (say("a private address"), ["172.16.3.3"], 200, [], False),
        (say("a private address after a public one"), [v4, "192.168.1.9"], 200, [], False),
        (say("a private address before a public one"), ["fd00::9", v4], 200, [], False),
        (say("loopback in IPv6 clothing"), ["::ffff:127.0.0.9"], 200, [], False),
        (say("a name with no address"), [], 200, [], False),
    ]
    for status in (199, 299, 300, 307, 404, 503):
        calls.append(
            (say("a status of {status}", status=status), [v4, v6], status, [v4], status == 299)
        )
    for number, (description, addresses, status, posted, delivered) in enumerate(calls):
        host = f"hooks{number}.example"
        with case(
            say("{description}: `{addresses}`", description=description, addresses=addresses)
        ):
            network = _Network(addresses, status)
            got = await answer(host, network.look_up, network.post_to)
            expect(network.looked_up, [host], "the look-ups")
            expect(network.posted, posted, "the destinations")
            expect(got, delivered)


async def check_d(answer: Callable[..., Any]) -> None:
    commit = ("0123456789abcdef" * 3)[:40]
    for good in (commit, "7" * 40):
        with case("a good commit, among other fields"):
            data = {"commit": good, "message": "Deploy it", "approved": True}
            expect(answer(data), {"commit": good})
    with case("no `commit`"):
        expect(answer({"branch": "main"}), None)
    short = commit[:-1]
    for description, bad in [
        (say("an option for Git"), "--output=".ljust(40, "a")),
        (say("one character too few"), short),
        (say("one character too many"), commit + "a"),
        (say("a final newline"), commit + "\n"),
        (say("a letter after f"), short + "g"),
        (say("capitals"), commit.upper()),
        (say("a digit from another script"), short + "\N{ARABIC-INDIC DIGIT THREE}"),
        (say("a number"), int("7" * 40)),
        (say("a list"), list(commit)),
    ]:
        with case(say("{description}: `{bad!r}`", description=description, bad=bad)):
            expect(answer({"commit": bad}), None)
