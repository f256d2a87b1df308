import re

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from book.builder import widgets
from book.builder.chapters import BOOK, CHAPTERS, Chapter, read_chapters
from book.builder.docstrings import as_restructured_text
from book.builder.figures import describe_figure
from book.builder.links import Links
from book.builder.references import references
from book.builder.solutions import solutions


def chapter(number, *cells):
    heading = new_markdown_cell(f"# {number}. A title")
    return Chapter(CHAPTERS / f"{number:02}_title.ipynb", new_notebook(cells=[heading, *cells]))


@pytest.mark.parametrize(
    ("folder", "before", "after"),
    [
        (CHAPTERS, "[a](02_forward.ipynb#Log-space)", "[a](/chapters/02_forward.ipynb#log-space)"),
        (CHAPTERS, "[a](../book/speech.md)", "[a](/speech.md)"),
        (BOOK, "[a\nb](../chapters/00_tour.ipynb)", "[a\nb](/chapters/00_tour.ipynb)"),
        (BOOK, "[a](../LICENSE)", "[a](path:/files/LICENSE)"),
        (BOOK, "![a](static/favicon.svg)", "![a](/files/book/static/favicon.svg)"),
        (BOOK, "[a](../tests)", "a"),
    ],
)
def test_a_link_in_the_repository_becomes_one_in_the_site(folder, before, after):
    assert Links().rewrite(before, folder) == after


@pytest.mark.parametrize(
    "text", ["`f[3, 4](losses.md)`", "$[a](losses.md)$", "[a](https://example.org/a.md)"]
)
def test_code_maths_and_other_sites_are_left_alone(text):
    assert Links().rewrite(text, BOOK) == text


def test_only_a_draft_hides_a_link_to_an_unwritten_chapter():
    assert Links(draft=True).rewrite("[a](99_next.ipynb)", CHAPTERS) == "a"
    assert "99_next" in Links().rewrite("[a](99_next.ipynb)", CHAPTERS)
    assert "02_misspelt" in Links(draft=True).rewrite("[a](02_misspelt.ipynb)", CHAPTERS)


def test_every_exercise_appears_with_its_solution_unfolded():
    for one in read_chapters():
        exercises = re.findall(r"^### Exercise .*", "\n".join(c.source for c in one.prose), re.M)
        text = solutions(one)
        assert re.findall(r"^### Exercise .*", text, re.M) == exercises
        assert text.count("**Solution**") == len(exercises) and "details>" not in text


def test_a_work_cited_in_several_ways_is_listed_once():
    first = """## Sources

- Ann Bee, A Long Title about Sums, *Some Journal*, 1989, explains them.
- Ann Bee, "Another Title about Products", 1989: products.
- The model was trained on the Spoken Word Set, by Cy Dee. We joined three clips.
"""
    second = """## Sources

- Ann Bee, [A long title about sums](https://example.org/2012.1), 1989. It counts from 1.
- The clips are the Spoken Word Set, by Cy Dee.
- Cy Dee's [adder](https://example.org/a) and [carry](https://example.org/c) do the same.
"""
    text = references([chapter(n, new_markdown_cell(s)) for n, s in enumerate([first, second])])
    one, both = "Chapter [0]", "Chapters [0], [1]"
    assert re.findall(r"^- (.*)\.$", re.sub(r"\(\.\./.*?\)", "", text), re.M) == [
        f"Ann Bee, [A long title about sums](https://example.org/2012.1), 1989. {both}",
        f'Ann Bee, "Another Title about Products", 1989. {one}',
        f"The model was trained on the Spoken Word Set, by Cy Dee. {both}",
        "Cy Dee's [adder](https://example.org/a). Chapter [1]",
        "[carry](https://example.org/c). Chapter [1]",
    ]


def test_a_docstring_keeps_its_stars_and_shows_its_example_as_code():
    text = as_restructured_text("Gives a *b of `c*d`s.\n\nx = f(*y)")
    assert text == "Gives a \\*b of `c*d`\\ s.\n\n::\n\n    x = f(*y)"


@pytest.mark.parametrize(("figures", "metadata"), [(1, {}), (1, {"alt": " "}), (2, {"alt": "One"})])
def test_a_figure_with_no_alt_text_of_its_own_stops_the_build(figures, metadata):
    outputs = [new_output("display_data", {"image/png": ""})] * figures
    with pytest.raises(ValueError, match="cell plot of 01_title.ipynb"):
        describe_figure(
            new_code_cell(id="plot", outputs=outputs, metadata=metadata), "01_title.ipynb"
        )


def widget_cell(source):
    data = {"text/plain": "<Explorer: run this cell to interact>", "image/png": ""}
    return new_code_cell(source, outputs=[new_output("display_data", data)])


def test_a_chapter_runs_again_only_when_its_code_or_the_package_changes(tmp_path, monkeypatch):
    runs = []
    monkeypatch.setattr(widgets, "_run", lambda *_: runs.append(1) or [f"run {len(runs)}"])

    def shown(code, *others, run=True):
        one = chapter(1, widget_cell(code), *others)
        widgets.make_live(one, tmp_path, run=run)
        return one.notebook.cells[1].outputs[0].data.get("text/html")

    assert shown("a", run=False) is None
    assert shown("a") == shown("a", new_markdown_cell("More prose"), run=False) == "run 1"
    assert shown("b") == "run 2"
    monkeypatch.setattr(widgets, "_package_fingerprint", lambda: "edited")
    assert shown("b") == "run 3"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "message"), [("1 / 0", "ZeroDivisionError"), ("1", "stores 1 widgets but made 0")]
)
def test_a_chapter_that_gives_no_widget_is_named(tmp_path, code, message):
    broken = chapter(1, widget_cell(code))
    with pytest.raises(widgets.WidgetError, match=f"(?s)01_title.ipynb.*{message}"):
        widgets.make_live(broken, tmp_path, run=True)
    assert not any(tmp_path.iterdir())
