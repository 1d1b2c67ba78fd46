import pytest

from scripts.website.instructions import label


def marked(text, english=None):
    labelled = label(text, english or text, "en")
    return labelled.replace('<span class="in-notebook">In the notebook:</span> ', "▶")


@pytest.mark.parametrize(
    "wanted",
    [
        "It waits. ▶Type a name and press\n**Submit**. Then press **Send**.",
        "▶Run the next cell.",
        "**Predict:** is it safe? ▶Press **Approve**.",
        "- One. ▶If stuck, interrupt the kernel.\n- Two.\n- ▶Edit the function.",
        "**Click an arrow** to see its JSON. Open the second.",
        "By the time you press **Submit**, it has gone.",
        "A robot presses the buttons. To run the graph, invoke it.",
        "### Run the cell",
    ],
)
def test_the_label_goes_before_the_first_instruction(wanted):
    assert marked(wanted.replace("▶", "")) == wanted


def test_a_translation_is_labelled_where_its_english_is():
    english = "The cell stops at a panel. It waits there. Press **Submit**."
    assert marked("停在面板上。一直等。点击**提交**。", english).endswith("等。▶点击**提交**。")
    assert marked("单元格停在面板上，一直等。点击提交。", english).endswith("等。▶点击提交。")
