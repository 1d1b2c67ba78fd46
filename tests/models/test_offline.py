import difflib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp.types import CreateMessageRequestParams, ImageContent, SamplingMessage, TextContent

from mcp_lab.models import Model, ModelError, available_models
from mcp_lab.models.offline.conversation import Conversation
from mcp_lab.models.offline.reply_text import write_answer
from mcp_lab.puppy import sample_project

pytestmark = pytest.mark.anyio

APP = (sample_project() / "app.py").read_text(encoding="utf-8")
THOROUGH, QUICK = Model("offline-rules-thorough"), Model("offline-rules-quick")


def answer(prompt, system=""):
    return write_answer(Conversation(system, [prompt]), thorough=True)


def places(text):
    return [
        line.split(". ", 1)[1].split(": ")[0] for line in text.splitlines() if line[0].isdigit()
    ]


async def ask(content, model=THOROUGH, max_tokens=500, **options):
    content = TextContent(text=content) if isinstance(content, str) else content
    messages = [SamplingMessage(role="user", content=content)]
    params = CreateMessageRequestParams(messages=messages, max_tokens=max_tokens, **options)
    return await model.create_message(params)


@pytest.mark.parametrize(
    ("flawed", "fixed", "advice"),
    [
        ("eval(text)", "ast.literal_eval(text)", "runs its input"),
        ("run(command, shell=True)", "run(command, shell=False)", "shell"),
        ('q = f"SELECT a FROM b WHERE c = {c}"', 'q = f"Select {c} first"', "SQL"),
        ('q = "DELETE FROM b WHERE c = %s" % c', 'db.run("DELETE FROM b WHERE c = %s", c)', "SQL"),
        ('q = "UPDATE b SET c = {}".format(c)', 'q = "UPDATE b SET " + "c = ?"', "SQL"),
        ('self.api_key = "abcdefgh"', 'self.api_key = os.environ["API_KEY"]', "secret"),
        ("pickle.loads(data)", "json.loads(data)", "hidden in the data"),
        ("get(url, verify=False)", "get(url)", "certificate"),
        ("hashlib.md5(x)", "hashlib.md5(x, usedforsecurity=False)", "broken"),
        ("def f(*, a={}): ...", "def f(*, a=None): ...", "mutable"),
        ("try: f()\nexcept: g()", "try: f()\nexcept: raise", "bare except"),
        ("try: f()\nexcept Exception: pass", "try: f()\nexcept KeyError: pass", "drops"),
        ("x = a[len(a)]", "x = a[len(b)]", "past the end"),
        ("x = 1 / len(a)", "x = 1 / len(a) if a else 0", "empty"),
        ("x = open(p).read()", "with open(p) as f: f.read()", "never closes"),
        ("requests.get(url)", "requests.get(url, timeout=3)", "timeout"),
        ("x = a == None", "x = a is None", "None"),
    ],
)
def test_each_rule_finds_its_flaw_and_not_the_fix(flawed, fixed, advice):
    found = answer(f"```python\n{flawed}\n```")
    assert "1 finding." in found and advice in found
    assert "no findings" in answer(f"```python\n{fixed}\n```")


def test_comments_and_strings_are_not_code():
    assert "no findings" in answer('```\n# eval(x)\ny = "eval(x)"\n```')


def test_a_secret_is_not_repeated():
    for prompt in ['password = "hunter22"', '```js\nconst password = "hunter22";\n```']:
        assert "Line 1" in answer(prompt) and "hunter22" not in answer(prompt)


@pytest.mark.parametrize(
    "template",
    [
        "{}",
        "Review this code:\n\n{}",
        "Review this: {}",
        "Please look.\nIt's short.\n{}\n\nBe brief, please.",
        "Review:\n```python\n{}```\nThanks.",
        "Review:\n```\n{}",
    ],
)
def test_code_is_found_however_it_is_pasted(template):
    assert places(answer(template.format(APP))) == ["Line 5", "Line 8", "Line 16"]


def test_each_block_takes_the_name_before_it():
    text = answer("In a.py:\n```\neval(x)\n```\nand b.js:\n```\neval(x)\n```")
    assert places(text) == ["a.py:1"] and "In b.js I looked only for secrets" in text


def test_a_file_that_does_not_parse_is_still_read():
    assert places(answer("a.py\n```\ndef f(:\n\nx = eval(y)\n```")) == ["a.py:1", "a.py:3"]


def test_the_prompt_can_limit_the_findings():
    assert "the worst 2 of 3" in answer(APP, system="Give two concrete findings.")
    assert places(answer(f"Only 1 finding, please.\n{APP}", "Give two findings.")) == ["Line 5"]


@pytest.mark.parametrize("context", [0, 1, 3])
@pytest.mark.parametrize("line", [5, 8, 16])
def test_a_diff_is_blamed_only_for_the_line_it_adds(line, context):
    new = APP.splitlines()
    old = [*new[: line - 1], "eval(removed)", *new[line:]]
    diff = difflib.unified_diff(old, new, "a/app.py", "b/app.py", n=context, lineterm="")
    assert places(answer("Review this.\n" + "\n".join(diff))) == [f"app.py:{line}"]


def test_a_git_diff_of_several_files():
    diff = (
        "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -7,2 +7,3 @@ def f():\n"
        "     run(\n+        cmd, shell=True,\n     )\n\\ No newline at end of file\n"
        "diff --git a/b.md b/b.md\n--- a/b.md\n+++ b/b.md\n@@ -1 +1,2 @@\n+++ text\n+eval(x)\n"
        "--- /dev/null\n+++ b/c d.py\t\n@@ -0,0 +1 @@\n+exec(x)\n"
    )
    assert places(answer(diff)) == ["c d.py:1", "a.py:8"]


def test_a_diff_typed_without_headers():
    assert places(answer("Review:\n-x = 1\n+x = 2\n+y = eval(x)\n")) == ["Line 2"]


@pytest.mark.parametrize("prompt", ["", "Hello", "Name a dog breed.", "File: app.py", '{"a": 1}'])
def test_a_prompt_without_code_gets_an_honest_answer(prompt):
    assert "not an LLM" in answer(prompt) and "found none" in answer(prompt)


PIECES = [*APP.splitlines(), "```", "```diff", "@@ -1 +1 @@", "+++ b/a.py", "+", "(", '"""', "\0"]


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.lists(st.tuples(st.sampled_from(["", "+", "-", " "]), st.sampled_from(PIECES))))
def test_any_jumble_gets_an_answer(lines):
    assert "not an LLM" in answer("\n".join(mark + line for mark, line in lines))


async def test_the_two_models_differ():
    assert available_models()[0].name == THOROUGH.name
    thorough, quick = (await ask(APP)).result, (await ask(APP, QUICK)).result
    assert (quick.model, quick.stop_reason) == (QUICK.name, "endTurn")
    assert set(places(quick.content.text)) < set(places(thorough.content.text))


async def test_max_tokens_truncates():
    whole = await ask(APP)
    assert (await ask(APP, max_tokens=whole.output_tokens)).result == whole.result
    cut = await ask(APP, max_tokens=whole.output_tokens - 1)
    assert (cut.result.stop_reason, cut.output_tokens) == ("maxTokens", whole.output_tokens - 1)
    assert whole.result.content.text.startswith(cut.result.content.text)
    assert (await ask(APP * 2)).input_tokens > whole.input_tokens


async def test_the_earliest_stop_sequence_ends_the_answer():
    result = (await ask(APP, stop_sequences=["\n3.", "\n2."])).result
    assert (result.stop_reason, places(result.content.text)) == ("stopSequence", ["Line 5"])
    assert (await ask(APP, max_tokens=3, stop_sequences=["\n2."])).result.stop_reason == "maxTokens"


async def test_it_admits_that_it_cannot_see():
    reply = await ask(ImageContent(data="AAAA", mime_type="image/png"))
    assert "cannot see images" in reply.result.content.text


async def test_it_refuses_what_it_cannot_do():
    with pytest.raises(ModelError, match="set MCP_LAB_MODEL"):
        await ask(APP, Model("claude-sonnet-4-6"))
    with pytest.raises(ModelError, match="at least 1"):
        await ask(APP, max_tokens=0)
    with pytest.raises(ModelError, match="at most 4,000,000 bytes"):
        await ask("x" * 4_000_000)
