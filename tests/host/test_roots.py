import pytest

from mcp_lab.host import Host, Robot
from mcp_lab.host.roots import Roots
from mcp_lab.host.roots_panel import RootsPanel


@pytest.mark.anyio
async def test_roots_are_listed_as_they_are_now(tmp_path, context):
    folder = tmp_path / "狗 50%"
    folder.mkdir()
    host = Host(user=Robot())
    assert (await host.list_roots(context)).roots == []
    host.roots.add(folder)
    [root] = (await host.list_roots(context)).roots
    assert (str(root.uri), root.name) == (folder.as_uri(), "狗 50%")


def test_the_panel_adds_and_removes(tmp_path):
    roots, changes = Roots(), []
    roots.on_change(lambda: changes.append(roots.paths))
    panel = RootsPanel(roots)
    for typed in (f' "{tmp_path}" ', f"{tmp_path}/.", "", str(tmp_path / "nowhere")):
        panel.folder.set(typed)
        panel.add.click()
    assert "is not a folder" in panel.folder.widget.children[-1].value
    panel.rows.children[0].children[0].click()
    assert changes == [[tmp_path], []]


def test_one_path_is_not_taken_for_a_list_of_letters():
    with pytest.raises(TypeError, match="list of folders"):
        Roots("/")


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("{home}/gone/deeper", "no folder named gone in"),
        ("~/gone", "no folder named gone in"),
        ("gone", "A relative path starts from"),
        ("notes.txt", "It is a file"),
        ("~no-such-user", "start with ~/"),
        ("{home} x ", "a space or a quotation mark"),
        ("C:\new", "control character"),
        ("file:///gone", "Give a path"),
        ("", "Type a folder's path"),
    ],
)
def test_a_wrong_folder_is_refused_with_its_cause(typed, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    (tmp_path / "notes.txt").touch()
    with pytest.raises(ValueError, match=cause):
        Roots([typed.format(home=tmp_path)])
    assert Roots(["~", "."]).paths == [tmp_path]
