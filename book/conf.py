"""Sphinx's settings. `python -m book.builder` prepares the sources and runs Sphinx on them."""

import tomllib
from pathlib import Path

project = "rnnt_edu"
release = tomllib.loads(Path("../pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
author = ""
language = "en"

extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinxcontrib.katex",
    "book.builder.docstrings",
    "book.builder.maths",
    "book.builder.search",
]
exclude_patterns = ["files"]  # linked files that are not pages

myst_enable_extensions = ["dollarmath"]
myst_dmath_allow_labels = False
myst_dmath_double_inline = True
myst_heading_anchors = 3
nb_execution_mode = "off"  # builder/widgets.py runs as much as the site needs
smartquotes_action = "D"  # dashes only, since the prose quotes Python strings

default_role = "py:obj"
autodoc_member_order = "bysource"
autodoc_inherit_docstrings = False
autodoc_preserve_defaults = True
add_module_names = False
python_maximum_signature_line_length = 80
python_use_unqualified_type_names = True
toc_object_entries_show_parents = "hide"

katex_css_path = "katex/katex.min.css"
katex_options = "throwOnError: false, strict: false"

html_theme = "sphinx_book_theme"
html_title = "The losses that train speech recognisers"
html_favicon = "static/favicon.svg"
html_static_path = ["static"]
html_css_files = ["book.css"]
html_js_files = ["book.js"]
html_scaled_image_link = False  # book.js enlarges figures
templates_path = ["templates"]
html_copy_source = False
html_context = {"default_mode": "auto"}
html_theme_options = {
    "use_download_button": False,
    "use_fullscreen_button": False,
    "footer_content_items": [],
    "navbar_persistent": [],
}
