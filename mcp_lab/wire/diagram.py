"""A recording as a sequence diagram, in HTML and in plain text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mcp_lab.notebook.html import render, visible
from mcp_lab.notebook.language import _, translate
from mcp_lab.wire.frames import Frame
from mcp_lab.wire.labels import kind_label, subject

if TYPE_CHECKING:
    from mcp_lab.wire.recording import Recording

HEAD, TAIL = 60, 20
LONGEST_JSON = 20_000
MOST_BARS = 4


@dataclass
class _Bar:
    """A stretch of a lane on which a request is waiting for its response."""

    lane: float
    slot: int
    part: str
    reverse: bool


@dataclass
class _Row:
    frame: Frame
    kind: str
    subject: str
    json: str
    left: float
    width: float
    rightward: bool
    style: str
    bars: list[_Bar]


def _abridge(frames: Sequence[Frame]) -> tuple[list[Frame], str]:
    """The frames to draw, and what to say after the first HEAD of them about the rest."""
    if len(frames) <= HEAD + TAIL:
        return list(frames), ""
    hidden = len(frames) - HEAD - TAIL
    note = _("{hidden:,} of {total:,} frames not shown: slice the recording, or use .where()")
    return [*frames[:HEAD], *frames[-TAIL:]], note.format(hidden=hidden, total=len(frames))


def _title(recording: "Recording") -> str:
    """Only the lessons' titles are in this catalog, so any other stays as it was typed."""
    return translate(recording.title, "titles")


def as_text(recording: "Recording") -> str:
    frames, note = _abridge(recording)
    kinds = [kind_label(frame) for frame in frames]
    peers = [visible(frame.peer) for frame in frames]
    width, home = max(map(len, peers), default=0), _home(frames)
    lines = [
        f"{home} {'->' if frame.sender == 'client' else '<-'} {peer:{width}}  "
        f"{kind}: {subject(frame)}"
        for frame, kind, peer in zip(frames, kinds, peers, strict=True)
    ]
    if note:
        lines.insert(HEAD, f"... {note} ...")
    title = [visible(_title(recording))] if recording.title else []
    return "\n".join(title + (lines or [_("No frames.")]))


def as_html(*recordings: "Recording") -> str:
    return render("wire/diagram.html", diagrams=[_layout(each) for each in recordings], head=HEAD)


def _layout(recording: "Recording") -> dict[str, object]:
    """What the template draws. A lane's place is a percentage of the diagram's width."""
    frames, note = _abridge(recording)
    guests = list(dict.fromkeys(frame.peer for frame in frames if frame.guest))
    servers = list(dict.fromkeys(frame.peer for frame in frames if not frame.guest))
    if not frames:
        servers = ["Server"]
    names = [*guests, _home(frames), *servers]
    places: list[float] = [0]
    for number in range(1, len(names)):
        places.append(round(100 * number / (len(names) - 1), 1))
    columns = list(zip(names, places, strict=True))
    # Our own lane is kept apart, since a peer may have the same name.
    peer_columns = list(columns)
    _name, home = peer_columns.pop(len(guests))
    return {
        "title": _title(recording),
        "columns": columns,
        "home": _home(frames),
        "rows": _rows(frames, home, dict(peer_columns)),
        "note": note,
    }


def _rows(frames: Sequence[Frame], home: float, lanes: dict[str, float]) -> list[_Row]:
    """An arrow for each frame, with a bar for each request that is waiting at that moment."""
    answered = {frame.request for frame in frames}
    waiting: dict[Frame, tuple[float, int]] = {}  # the lane and the slot of each request's bar
    rows = []
    for frame in frames:
        if frame in answered:
            lane = lanes[frame.peer] if frame.sender == "client" else home
            free = [slot for slot in range(MOST_BARS) if (lane, slot) not in waiting.values()]
            if free:
                waiting[frame] = (lane, free[0])
        bars = [
            _Bar(lane, slot, _part(request, frame), _leftward(request))
            for request, (lane, slot) in waiting.items()
        ]
        if frame.request is not None:
            waiting.pop(frame.request, None)
        left, right = sorted([home, lanes[frame.peer]])
        row = _Row(
            frame=frame,
            kind=kind_label(frame),
            subject=subject(frame),
            json=_json(frame),
            left=left,
            width=round(right - left, 1),
            rightward=not _leftward(frame),
            style=_style(frame),
            bars=bars,
        )
        rows.append(row)
    return rows


def _home(frames: Sequence[Frame]) -> str:
    """The name of our own lane."""
    return "Host" if any(frame.guest for frame in frames) else "Client"


def _leftward(frame: Frame) -> bool:
    """Servers are drawn on our right, and guests on our left."""
    if frame.guest:
        return frame.sender == "client"
    return frame.sender == "server"


def _part(request: Frame, frame: Frame) -> str:
    """Which part of the request's bar is beside this frame."""
    if frame is request:
        return "start"
    if frame.request is request:
        return "end"
    return "middle"


def _style(frame: Frame) -> str:
    if frame.kind == "result" and frame.result.get("isError"):
        return "error"
    if frame.kind == "http_response":
        body = frame.message.get("body")
        if frame.method.startswith(("4", "5")) or (isinstance(body, dict) and "error" in body):
            return "error"
    if frame.kind == "result" and not _leftward(frame):
        return "reverse_result"
    return frame.kind


def _json(frame: Frame) -> str:
    text = repr(frame)
    if len(text) > LONGEST_JSON:
        text = f"{text[:LONGEST_JSON]}\n" + _("… cut short: the frame's .message has all of it")
    return text


@dataclass(repr=False)
class SideBySide:
    recordings: tuple["Recording", ...]

    def __repr__(self) -> str:
        return "\n\n".join(map(as_text, self.recordings))

    def _repr_html_(self) -> str:
        return as_html(*self.recordings)


def side_by_side(*recordings: "Recording") -> SideBySide:
    """Display recordings next to each other."""
    return SideBySide(recordings)
