"""Feedback pages whose maths needs no script: JupyterLab and learning platforms run none."""

import html
from typing import Any
from xml.etree.ElementTree import tostring

from jinja2 import pass_context
from latex2mathml.converter import convert_to_element
from nbconvert.exporters import HTMLExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath


class _Renderer(IPythonRenderer):
    def inline_math(self, body: str) -> str:
        return _mathml(body, "inline") or super().inline_math(body)

    def block_math(self, body: str) -> str:
        return _mathml(body, "block") or super().block_math(body)


def _mathml(tex: str, display: str) -> str:
    try:
        root = convert_to_element(tex, display=display)
    except Exception:  # its errors share no base class; a student's slip is shown as they typed it
        return ""
    for element in root.iter():
        element.text = element.text and html.unescape(element.text).replace(r"\_", "_")
    return tostring(root, encoding="unicode", method="html")


class FeedbackPage(HTMLExporter):
    @pass_context
    def markdown2html(self, context: Any, source: str) -> str:
        attachments = context.get("cell", {}).get("attachments", {})
        renderer = _Renderer(escape=False, attachments=attachments, exclude_anchor_links=True)
        return MarkdownWithMath(renderer=renderer).render(source)
