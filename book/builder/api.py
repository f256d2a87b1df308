"""The API reference: a page for each public package, listing its `__all__`."""

PACKAGES = {
    "rnnt_edu": "Losses",
    "rnnt_edu.lattice": "The engine",
    "rnnt_edu.examples": "Examples",
    "rnnt_edu.decoding": "Decoding",
    "rnnt_edu.speech": "Speech",
    "rnnt_edu.display": "Figures and widgets",
}

_PAGE = """\
{title}
{rule}

.. automodule:: {package}
   :members:
   :undoc-members:
   :exclude-members: {left_out}
"""


def api_pages() -> dict[str, str]:
    pages = {}
    for package, title in PACKAGES.items():
        # Inspection has its entry under the engine, and the examples have a page.
        left_out = "Inspection, examples, function" if package == "rnnt_edu" else "function"
        if package == "rnnt_edu.display":
            left_out += ", scripts, styles"  # their values are paths on the machine that builds
        pages[f"api/{package}.rst"] = _PAGE.format(
            title=title, rule="=" * len(title), package=package, left_out=left_out
        )
    return pages
