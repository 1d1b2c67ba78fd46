"""The team's handbook, which lesson 19 serves as skills."""

from mcp.extensions.skills.server import SkillDefinition

SQL = """\
# Reviewing SQL

- Pass every value as a parameter. Never build a query with `+`, `%` or an f-string.
- A table or column name cannot be a parameter, so take it from a fixed list.
- Every `UPDATE` and `DELETE` has a `WHERE`, and a test shows which rows it leaves alone.
- A query inside a loop is usually a missing `JOIN`.
- Changes that belong together go in one transaction.
- A list that a customer can grow needs a `LIMIT` and an order.
"""

SECRETS = """\
# Reviewing secrets

- No password, key or token is in the code, the tests or the sample configuration.
- A secret that was ever committed is spent. Ask for a new one, even if the line has gone.
- Read secrets from the environment, and stop with a clear message if one is missing.
- Logs and error messages name a secret, and never show its value.
- Compare tokens with `hmac.compare_digest`, and make them with `secrets`.
- Store a password only as a slow, salted hash.
"""

TESTS = """\
# Reviewing tests

- A bug fix comes with a test that fails without it.
- A test's name says what should happen, and its assertions check just that.
- Look for the edges: nothing, one, many, and one too many.
- No test sleeps, reads the real clock or needs the network.
- Tests pass in any order, and leave no files behind.
- A skipped test gives its reason.
"""

REFERENCES = {
    "references/sql.md": SQL,
    "references/secrets.md": SECRETS,
    "references/tests.md": TESTS,
}

OTHER_SKILLS = [
    SkillDefinition(
        name="triage",
        description="Sort a new bug report. Use when an issue has no label.",
        instructions="""
            1. Search for an earlier report of the same fault. If there is one, link the two.
            2. Follow the reporter's steps on the latest release, and write down what you see.
            3. If you cannot make it happen, ask for the version, the input and the whole error.
            4. Label it `urgent` if it loses data, leaks data or stops people from logging in.
            5. Otherwise label it `bug`, and name the module that is most likely at fault.
            6. Thank the reporter, and promise no date.
        """,
    ),
    SkillDefinition(
        name="changelog",
        description="Write a changelog entry. Use when a change is visible to users.",
        instructions="""
            1. Say what a user can now do, or what no longer goes wrong. Leave out how.
            2. Put it under Added, Changed, Fixed or Removed, in the section for the next release.
            3. If working code will break, begin with "Breaking", and give the step that mends it.
            4. For a security fix, say which versions have the fault.
            5. Keep to two sentences, and link to the documentation for the rest.
        """,
    ),
]
