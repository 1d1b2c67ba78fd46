"""The patches that only a real kernel shows."""

import pytest
from jupyter_client.manager import KernelManager

from mcp_lab.course.launch import ThisPython

PATIENCE = 180
CELLS = 300


@pytest.mark.slow
def test_widget_messages_among_quick_cells_leave_each_its_output_and_its_idle(tmp_path):
    manager = KernelManager(kernel_spec_manager=ThisPython())
    manager.start_kernel(cwd=tmp_path)
    client = manager.client()
    try:
        client.start_channels()
        client.wait_for_ready(PATIENCE)
        client.execute_interactive("%load_ext mcp_lab\nimport asyncio", timeout=PATIENCE)
        sent = []
        for number in range(CELLS):
            code = f"for _ in range({number % 5}): await asyncio.sleep(0)\ndisplay({number})"
            sent.append(client.execute(code))
            for _ in range(number % 4):
                poke = client.session.msg("comm_msg", {"comm_id": "none", "data": {}})
                client.shell_channel.send(poke)
        client.execute("print('last')")
        shown, idle = [], set()
        while (message := client.get_iopub_msg(timeout=PATIENCE))["content"].get(
            "text"
        ) != "last\n":
            parent = message["parent_header"].get("msg_id")
            if message["msg_type"] == "display_data":
                shown.append(parent)
            elif message["content"].get("execution_state") == "idle":
                idle.add(parent)
        assert shown == sent
        assert idle >= set(sent)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
