"""Static pages that color an output as JupyterLab and VS Code do, and a measure of contrast."""

import re
from functools import cache
from html import escape
from pathlib import Path

import ipywidgets as widgets
from jupyter_core.paths import jupyter_path
from jupyterlab.commands import get_app_dir

LAB_THEMES = ["light", "dark", "dark-high-contrast"]
VSCODE_VARIABLES = [
    "editor-foreground",
    "editor-background",
    "textLink-foreground",
    "textPreformat-foreground",
    "textPreformat-background",
]
VSCODE_THEMES = {
    "dark": ["#cccccc", "#1f1f1f", "#4daafc", "#d0d0d0", "#3c3c3c"],
    "light": ["#3b3b3b", "#ffffff", "#005fb8", "#3b3b3b", "#0000001f"],
    "high-contrast": ["#ffffff", "#000000", "#21a6ff", "#000000", "#ffffff"],
    "high-contrast-light": ["#292929", "#ffffff", "#0f4a85", "#ffffff", "#09345f"],
}
THEMES = [f"lab-{name}" for name in LAB_THEMES] + [f"vscode-{name}" for name in VSCODE_THEMES]
VSCODE_RULES = """
body { color: var(--vscode-editor-foreground); background: var(--vscode-editor-background) }
a, a code { color: var(--vscode-textLink-foreground) }
code { color: var(--vscode-textPreformat-foreground) }
code { background: var(--vscode-textPreformat-background) }
.cell-output-ipywidget-background, .white-box { background: white !important }
"""
LAB_RULES = "body { color: var(--jp-ui-font-color1); background: var(--jp-layout-color0) }"
# How the bundler writes a style sheet into a script.
BUNDLED_SHEET = re.compile(r"""\.push\(\[\w+\.id,\s*((["'`])(?:(?!\2)[^\\]|\\.)*+\2)""", re.S)

# Paints the backgrounds behind each text, then the text's color, on one pixel.
CONTRASTS = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true});
  const paint = (color, opacity = 1) => {
    Object.assign(pen, {fillStyle: color, globalAlpha: opacity}).fillRect(0, 0, 1, 1);
  };
  const luminance = () => {
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(byte => byte / 255)
      .map(part => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const found = [];
  const measure = (element, text, pseudo) => {
    const styles = [];
    for (let up = element; up; up = up.parentElement) styles.unshift(getComputedStyle(up));
    if (pseudo) styles.push(getComputedStyle(element, pseudo));
    let opacity = 1;
    paint('white');
    for (const style of styles) paint(style.backgroundColor, opacity *= style.opacity);
    const paper = luminance() + 0.05;
    paint(styles.at(-1).color, opacity);
    const ink = luminance() + 0.05;
    found.push({
      view: element.closest('[data-view]').dataset.view,
      text: text.trim().slice(0, 40),
      ratio: Math.max(ink / paper, paper / ink),
    });
  };
  for (const folded of document.querySelectorAll('details')) folded.open = true;
  for (const element of document.querySelectorAll('[data-view] :not(style, script)')) {
    const texts = [...element.childNodes].filter(node => node instanceof Text);
    const text = element.type === 'text' ? element.value : texts.map(node => node.data).join('');
    if (text.trim()) measure(element, text);
    if (element.placeholder) measure(element, element.placeholder, '::placeholder');
  }
  return found;
}"""


@cache
def bundled_css(page, folder, marker):
    """The style sheets that mention `marker`, out of an installed bundle of scripts."""
    sheets = []
    for file in sorted(folder.glob("*.js")):
        script = file.read_text(encoding="utf-8")
        if marker in script:
            script = re.sub(r"\$\{\w+\}", "none", script)  # where a sheet names an image
            literals = [match[1] for match in BUNDLED_SHEET.finditer(script)]
            sheets += [page.evaluate(each) for each in literals if marker in each]
    assert sheets, f"No style sheet in {folder} mentions {marker}"
    return "\n".join(sheets)


def lab_theme(name):
    file = Path(get_app_dir(), "themes", "@jupyterlab", f"theme-{name}-extension", "index.css")
    return file.read_text(encoding="utf-8")


def widget_css(page):
    folders = map(Path, jupyter_path("labextensions", "@jupyter-widgets", "jupyterlab-manager"))
    installed = next(folder for folder in folders if folder.is_dir())
    return bundled_css(page, installed / "static", "--jp-widgets-input-color")


def show(page, theme, place, views):
    """Fill the page with `views`, a list of names and HTML, in an "output" or in a "widget".

    A "white box" is a widget's place in a VS Code that has renamed the class of its box.
    """
    editor, name = theme.split("-", 1)
    if editor == "lab":
        outputs = bundled_css(page, Path(get_app_dir(), "static"), ".jp-RenderedHTMLCommon pre")
        css = lab_theme(name) + outputs + LAB_RULES
        box = "jp-RenderedHTMLCommon" if place == "output" else ""
    else:
        colors = zip(VSCODE_VARIABLES, VSCODE_THEMES[name], strict=True)
        variables = "".join(f"--vscode-{variable}: {color};" for variable, color in colors)
        css = lab_theme("light") + f":root {{ {variables} }}" + VSCODE_RULES
        box = {"widget": "cell-output-ipywidget-background", "white box": "white-box"}.get(place)
    body = ""
    for view, html in views:
        if place != "output":
            html = widget_html(widgets.HTML, html)
        body += f'<div class="{box or ""}" data-view="{view}">{html}</div>'
    page.set_content(
        f"<!doctype html><style>{css}</style><style>{widget_css(page)}</style>"
        f'<body class="jp-ThemedContainer {theme}" style="font-family: sans-serif">{body}'
    )


def widget_html(kind, inner, classes=""):
    names = {
        widgets.HTML: "widget-inline-hbox widget-html",
        widgets.VBox: "widget-container widget-box widget-vbox",
        widgets.HBox: "widget-container widget-box widget-hbox",
        widgets.Checkbox: "widget-inline-hbox widget-checkbox",
        widgets.Text: "widget-inline-hbox widget-text",
        widgets.Textarea: "widget-inline-hbox widget-textarea",
        widgets.ToggleButtons: "widget-inline-hbox widget-toggle-buttons",
    }
    if kind is widgets.HTML:
        inner = f'<div class="widget-html-content">{inner}</div>'
    return f'<div class="jupyter-widgets {names[kind]} {classes}">{inner}</div>'


def drawn(widget):
    """The elements that ipywidgets makes for a widget. It refuses a kind that it does not know."""
    classes = " ".join(widget._dom_classes)
    description = str(getattr(widget, "description", ""))
    if not getattr(widget, "description_allow_html", False):
        description = escape(description)
    label = f'<label class="widget-label">{description}</label>'
    button = '<button class="jupyter-widgets jupyter-button {}">{}</button>'
    match widget:
        case widgets.Button():
            return button.format(f"widget-button mod-{widget.button_style} {classes}", description)
        case widgets.HTML():
            return widget_html(widgets.HTML, widget.value, classes)
        case widgets.Label():
            return f'<div class="jupyter-widgets widget-label {classes}">A label</div>'
        case widgets.Box():
            kind = widgets.VBox if isinstance(widget, widgets.VBox) else widgets.HBox
            return widget_html(kind, "".join(map(drawn, widget.children)), classes)
        case widgets.Checkbox():
            box = f'<label class="widget-label-basic"><input type="checkbox">{description}</label>'
            return widget_html(widgets.Checkbox, box, classes)
        case widgets.Text():
            line = '<input type="text" class="widget-input" value="Typed" placeholder="Example">'
            return widget_html(widgets.Text, label + line, classes)
        case widgets.Textarea():
            lines = '<textarea class="widget-input">Typed</textarea>'
            return widget_html(widgets.Textarea, label + lines, classes)
        case widgets.ToggleButtons():
            chosen = button.format("widget-toggle-button mod-active", "Chosen")
            other = button.format("widget-toggle-button", "Other")
            return widget_html(widgets.ToggleButtons, label + chosen + other, classes)
    if type(widget).__module__.startswith("mcp_lab."):  # a script of ours, with no text
        return ""
    raise NotImplementedError(f"Say how ipywidgets draws a {type(widget).__name__}")
