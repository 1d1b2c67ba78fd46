"""In a real kernel: interrupting a cell at the consent panel stops its servers."""

import psutil
from jupyter_client.manager import KernelManager

from mcp_lab.course.launch import ThisPython

PATIENCE = 180
CELL = """
import httpx2
from mcp_lab.host import Host
from mcp_lab.security import CLIENT, auth_server

asked = dict(
    client_id=CLIENT["client_id"], redirect_uri=CLIENT["redirect_uris"][0], response_type="code",
    code_challenge="x", code_challenge_method="S256", resource="https://puppy.example/mcp",
)
async with auth_server(Host().confirm) as idp, httpx2.AsyncClient(timeout=None) as browser:
    print(httpx2.URL(idp.issuer).port, flush=True)
    await browser.get(f"{idp.issuer}/authorize", params=asked)
"""


def test_an_interrupt_withdraws_the_panel_and_stops_the_server(tmp_path):
    manager = KernelManager(kernel_spec_manager=ThisPython())
    manager.start_kernel(cwd=tmp_path)
    client = manager.client()

    def wait_for(kind, receive=client.get_iopub_msg):
        while (message := receive(timeout=PATIENCE))["msg_type"] != kind:
            pass
        return message["content"]

    def ports():
        return {
            each.laddr.port for each in psutil.Process(manager.provisioner.pid).net_connections()
        }

    try:
        client.start_channels()
        client.wait_for_ready(PATIENCE)
        client.execute(CELL, allow_stdin=True)
        port = int(wait_for("stream")["text"])
        wait_for("display_data")
        assert port in ports()
        manager.interrupt_kernel()
        wait_for("update_display_data")  # which takes away the line about a closed panel
        assert "interrupted" in wait_for("update_display_data")["data"]["text/html"]
        assert wait_for("execute_reply", client.get_shell_msg)["status"] == "error"
        assert port not in ports()
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
