"""The decision guide as checkboxes, or written out in full on a page with no kernel behind it."""

import ipywidgets as widgets

from mcp_lab.host.live import show_live
from mcp_lab.migration.guide import plan, situations
from mcp_lab.notebook.html import render
from mcp_lab.notebook.language import _


class GuidePanel:
    def __init__(self) -> None:
        self.boxes = {
            each.id: widgets.Checkbox(
                description=_(each.when), indent=False, layout={"width": "auto"}
            )
            for each in situations()
        }
        self.plan = widgets.HTML()
        self.widget = widgets.VBox([*self.boxes.values(), self.plan]).add_class("mcp-lab")
        for box in self.boxes.values():
            box.observe(self._update, "value")
        self._update()

    def _update(self, change: object = None) -> None:
        checked = [name for name, box in self.boxes.items() if box.value]
        steps = plan(checked)
        overruled = [each for each in situations() if each.id in checked and each not in steps]
        self.plan.value = render(
            "migration/guide.html", title=_("Your plan"), steps=steps, overruled=overruled
        )


def decision_guide() -> None:
    """Display the guide."""
    show_live(
        lambda: GuidePanel().widget,
        text="\n".join(f"{_(each.when)}: {_(each.advice)}" for each in situations()),
        html=render(
            "migration/guide.html", title=_("Decision guide"), steps=situations(), overruled=[]
        ),
    )
