"""Sphinx's settings. build.py adds those that differ between the editions."""

project = html_title = "MCP Lab"
extensions = [
    "myst_nb",
    "sphinx_copybutton",
    "scripts.website.extension",
    "scripts.website.practice",
    "scripts.website.search",
]
templates_path = ["templates"]
smartquotes = False

nb_execution_mode = "off"
myst_heading_anchors = 6
# Code and commands, and not what a cell printed.
copybutton_selector = ":not(.output) > div.highlight > pre"

html_theme = "furo"
html_static_path = ["static"]
html_css_files = [("site.css", {"priority": 900})]
html_js_files = ["site.js"]
html_favicon = "static/icon.svg"
html_copy_source = html_use_index = html_show_copyright = False
pygments_dark_style = "github-dark"
html_theme_options = {
    # Its template, components/view-this-page.html, is the language switch of a narrow screen.
    "top_of_page_buttons": ["view"],
    "light_css_variables": {
        "color-brand-primary": "#1560c0",
        "color-brand-content": "#1560c0",
        "color-brand-visited": "#1560c0",
        "color-predict": "#a84f00",
        "color-source": "#f6f8fa",
    },
    "dark_css_variables": {
        "color-brand-primary": "#6cb0ff",
        "color-brand-content": "#6cb0ff",
        "color-brand-visited": "#6cb0ff",
        "color-predict": "#f5a352",
        "color-source": "#1b1e24",
    },
}
