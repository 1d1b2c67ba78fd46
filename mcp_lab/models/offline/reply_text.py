"""The text that the offline engine replies with."""

import re

from mcp_lab.models.offline.conversation import Call, Conversation
from mcp_lab.models.offline.listings import FILE_NAME, Listing, find_code
from mcp_lab.models.offline.review import review

NUMBERS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
# A count, up to two words, and a word for a finding: "three most serious problems".
LIMIT = re.compile(
    rf"\b([1-9]\d?|{'|'.join(NUMBERS)}) (?:\w+ ){{0,2}}(?:finding|issue|problem|bug|flaw)s?\b", re.I
)


def write_answer(conversation: Conversation, *, thorough: bool) -> str:
    instructions = [conversation.system]
    listings: list[Listing] = []
    for prompt in conversation.prompts:
        prose, code = find_code(prompt)
        instructions.append(prose)
        if code:
            listings = code  # only the latest prompt with code is reviewed
    reports = []
    for call in conversation.calls:
        if code := code_in_result(call):
            listings = listings + code
        else:
            arguments = ", ".join(f"{k}={v!r:.80}" for k, v in call.arguments.items())
            outcome = "failed" if call.failed else "returned"
            reports.append(f"{call.tool}({arguments}) {outcome}:\n{call.result}")

    if listings:
        limit = _limit("\n".join(instructions))
        failures = [f"{c.tool} failed: {c.result}" for c in conversation.calls if c.failed]
        return "\n".join([*_review(listings, limit, thorough), *failures])
    if reports:
        return "\n\n".join(["Rule-based report (not an LLM) of what the tools said.", *reports])
    unseen = " I cannot see images or documents." if conversation.has_attachment else ""
    return (
        "I am a rule-based engine, not an LLM. I review Python code and diffs, and found none in "
        f"this {len(conversation.prompt.split())}-word prompt.{unseen} "
        "Set MCP_LAB_MODEL to ask a real model."
    )


def code_in_result(call: Call) -> list[Listing]:
    if call.failed:
        return []
    names = [v for v in call.arguments.values() if isinstance(v, str) and FILE_NAME.fullmatch(v)]
    name = names[-1] if names else ""
    prose, listings = find_code(call.result, name)
    if listings and not prose.strip() and listings[0].added is None and "```" not in call.result:
        return [Listing(name, "python", call.result.split("\n"))]  # blank first lines count too
    return listings


def _limit(instructions: str) -> int | None:
    """The last number of findings that the prompt asks for."""
    if not (asked := LIMIT.findall(instructions)):
        return None
    word = asked[-1].lower()
    return int(word) if word.isdigit() else NUMBERS.index(word) + 1


def _review(listings: list[Listing], limit: int | None, thorough: bool) -> list[str]:
    findings = review(listings, thorough=thorough)
    shown = findings[:limit]
    count = f"{len(findings) or 'no'} finding{'' if len(findings) == 1 else 's'}"
    if len(shown) < len(findings):
        count = f"the worst {len(shown)} of {count}"
    lines = [f"Rule-based review (not an LLM): {count}."]
    lines += [f"{number}. {finding}" for number, finding in enumerate(shown, 1)]
    if others := sorted({x.name or x.language for x in listings if not x.is_python}):
        lines.append(f"My rules are for Python. In {', '.join(others)} I looked only for secrets.")
    elif not findings:
        lines.append("None of my few rules matched, which does not prove the code right.")
    return lines
