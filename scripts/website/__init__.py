"""The course as a static website, with one Sphinx build for each language. See docs/website.md."""
