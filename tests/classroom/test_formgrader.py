"""Marking by hand in a real JupyterLab, started as the guide says."""

import shutil

import pytest

from tests.classroom.courses import FIRST, grade, page, save, solved
from tests.display.lab import chromium, find_chromium, server

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not find_chromium(), reason="needs Chromium")]


def test_a_mark_typed_in_the_formgrader_reaches_the_file_and_the_page(
    pristine, tmp_path, monkeypatch
):
    course = shutil.copytree(pristine, tmp_path / "root")
    slip = solved(course, on_time="def on_time(blank, label, deadlines):\n    return kept")
    work = {"studenta_48211_9001_a.ipynb": solved(course), "studentb_48212_9002_a.ipynb": slip}
    grade(course, FIRST, save(work, tmp_path / "submissions.zip"))
    monkeypatch.chdir(course)
    with chromium() as browser, server(tmp_path, dark=False) as (port, token):
        tab = browser.new_page(viewport={"width": 1400, "height": 900})
        tab.set_default_timeout(120_000)
        # The formgrader would fetch MathJax from the internet.
        tab.route(lambda url: "//127.0.0.1:" not in url, lambda route: route.abort())
        tab.goto(f"http://127.0.0.1:{port}/lab?token={token}")
        tab.get_by_role("menuitem", name="Nbgrader").click()
        tab.get_by_role("menuitem", name="Formgrader").first.click()
        frame = tab.frame_locator("iframe:visible")
        assert frame.locator("tr", has_text=FIRST).locator(".num-submissions").inner_text() == "2"
        assert frame.locator(".alert-warning").count() == 0
        tab.screenshot(path=tmp_path / "assignments.png")
        frame.get_by_role("link", name="Manual Grading").click()
        for _ in "assignment", "notebook":
            frame.locator("#main-table").get_by_role("link", name=FIRST).click()
            frame.locator(".breadcrumb li").nth(1).wait_for()
        frame.get_by_role("link", name="Submission #1").wait_for()
        tab.screenshot(path=tmp_path / "submissions.png")
        row = frame.locator("#main-table tr", has_text="85 / 110")
        with tab.expect_response(lambda reply: "/api/grades?" in reply.url):
            row.get_by_role("link").click()
        frame.locator("input#a1-on_time-check[placeholder='0']").wait_for()
        for box, text in ("input#a1-written", "8"), ("textarea#a1-written-comment", "Well argued."):
            frame.locator(box).fill(text)
            with tab.expect_response(lambda reply: reply.request.method == "PUT"):
                frame.locator(box).blur()
        tab.screenshot(path=tmp_path / "marking.png")

        row = grade(course, FIRST)["48212"]
        assert (row["score"], row["to_mark"]) == ("93.0", "")
        assert "Score: 93.0 / 110.0" in page(course, "48212")
        assert "Well argued." in page(course, "48212")
        tab.goto(f"http://127.0.0.1:{port}/lab/tree/feedback/48212/{FIRST}/{FIRST}.html")
        frame.get_by_text("Score: 93.0 / 110.0").wait_for()
        assert frame.locator("math").first.is_visible()
        assert "$" not in frame.locator("body").inner_text()
        tab.locator("#jupyterlab-splash").wait_for(state="detached")
        tab.screenshot(path=tmp_path / "feedback.png")
        frame.get_by_text("name 'kept' is not defined").scroll_into_view_if_needed()
        tab.screenshot(path=tmp_path / "error.png")
