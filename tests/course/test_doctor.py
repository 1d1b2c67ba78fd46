import json
from importlib import metadata

import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route
from typer.testing import CliRunner

from mcp_lab.cli import app
from mcp_lab.course import doctor
from mcp_lab.serving import serve

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def away_from_any_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
def test_a_healthy_install_passes_and_never_uses_an_ambient_key(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-dummy")
    result = CliRunner().invoke(app, ["doctor"])
    assert result.exit_code == 0, result.output
    assert [line[:2] for line in result.output.splitlines()] == ["ok"] * 7
    assert f"mcp-lab {metadata.version('mcp-lab')}" in result.output
    assert "your API key is unused" in result.output


@pytest.mark.slow
def test_each_failure_has_a_fix_and_stops_no_other_check(monkeypatch):
    async def broken():
        raise ExceptionGroup("outer", [ImportError("No module named 'zmq'")])

    monkeypatch.setattr(doctor, "kernel", broken)
    monkeypatch.setattr(doctor, "widgets", broken)
    monkeypatch.setenv("MCP_LAB_MODEL", "some-model")
    result = CliRunner().invoke(app, ["doctor"])
    assert result.exit_code == 1
    assert result.output.count("FAIL") == result.output.count("Fix: ") == 3
    assert "Kernel: ImportError: No module named 'zmq'" in result.output
    assert "ok    Stateless era" in result.output
    assert "ANTHROPIC_API_KEY is not set" in result.output


async def test_wrong_and_missing_packages_are_named(monkeypatch):
    def version(name, real=metadata.version):
        if name == "fsrs":
            raise metadata.PackageNotFoundError(name)
        return "7.3.0" if name == "ipykernel" else real(name)

    monkeypatch.setattr(metadata, "version", version)
    finding = await doctor.run_check("Versions", doctor.versions)
    assert "fsrs is not installed; ipykernel is 7.3.0, and the course needs" in finding.detail
    assert "reinstall" in finding.fix


async def test_a_disabled_widget_extension_is_noticed(monkeypatch, tmp_path):
    (tmp_path / "labconfig").mkdir()
    disabled = json.dumps({"disabledExtensions": {doctor.WIDGET_EXTENSION: True}})
    (tmp_path / "labconfig" / "page_config.json").write_text(disabled, encoding="utf-8")
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path))
    assert "labextension enable" in (await doctor.run_check("Widgets", doctor.widgets)).fix


@pytest.mark.slow
async def test_a_click_that_does_not_arrive_is_noticed(monkeypatch):
    monkeypatch.setattr(doctor, "SECONDS_FOR_A_CLICK", 0)
    assert "did not reach" in (await doctor.run_check("Widgets", doctor.widgets)).detail


async def test_a_call_in_the_wrong_era_is_noticed():
    finding = await doctor.run_check("Era", lambda: doctor.round_trip("legacy", "2026-07-28"))
    assert "spoke 2025-11-25" in finding.detail


@pytest.mark.slow
async def test_a_rejected_key_is_explained_and_not_repeated(monkeypatch):
    async def refuse(request):
        return JSONResponse({"error": {"message": "sk-dummy is wrong"}}, status_code=401)

    async with serve(Starlette(routes=[Route("/v1/messages", refuse, methods=["POST"])])) as url:
        monkeypatch.setenv("MCP_LAB_MODEL", "some-model")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-dummy")
        finding = await doctor.run_check("Model", doctor.model)
    assert "401" in finding.fix
    assert "sk-dummy" not in repr(finding)
