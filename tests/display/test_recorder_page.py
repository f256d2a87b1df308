"""Speaking to the recorder in real JupyterLab, through Chromium's fake microphone."""

import json
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from rnnt_edu.display import Recorder
from rnnt_edu.display.widget import SCRIPT
from tests.display import lab
from tests.display.reading import answers_keys, flaws, settle
from tests.display.test_jupyterlab import check_keys, check_nothing_is_broken, write_notebook
from tests.speech.sound_files import encode, spoken

pytestmark = pytest.mark.slow

CELL = "from rnnt_edu.display import Recorder\nrecorder = Recorder('rnnt', max_seconds=4)\nrecorder"
WATCH_MICROPHONE = """() => {
    const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    window.tracks = [];
    navigator.mediaDevices.getUserMedia = async (wanted) => {
        const stream = await open(wanted);
        tracks.push(...stream.getTracks());
        return stream;
    };
}"""
RELEASED = "tracks.length > 0 && tracks.every((track) => track.readyState === 'ended')"
DROP = """(root, [name, bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    root.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


@pytest.fixture(scope="module")
def browser_flags(tmp_path_factory):
    """Its microphone says "three one four", and is refused until a test allows it."""
    voice = tmp_path_factory.mktemp("microphone") / "voice.wav"
    voice.write_bytes(encode(np.pad(spoken(3, 1, 4, rate=48000)[0], (24000, 0)), 48000))
    return (
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={voice}%noloop",
        "--deny-permission-prompts",
    )


def python_agrees(notebook, condition):
    ask = json.dumps({"code": f"assert {condition}"})
    reply = notebook.page.evaluate(f"{lab.KERNEL}.requestExecute({ask}).done")
    return reply["content"]["status"] == "ok"


def check_speaking(notebook, widget):
    page, status = notebook.page, widget.get_by_role("status")
    widget.get_by_role("button", name="Record").click()
    expect(status).to_contain_text("The microphone was refused")

    page.context.grant_permissions(["microphone"])
    widget.get_by_role("button", name="Record").press("Enter")
    expect(status).to_have_text("The recording stopped at its limit of 4 s.")
    assert page.evaluate(RELEASED)
    expect(widget.locator(".rnnt-transcript")).to_have_text("“three one four”")
    assert python_agrees(notebook, "3 < len(recorder.samples) / recorder.sample_rate < 4.2")
    widget.locator(".rnnt-stage").click()
    expect(widget.locator(".rnnt-sound")).to_contain_text(" to ")

    page.keyboard.press("r")
    page.wait_for_function("document.querySelector('.rnnt-live meter').value > 0.5")
    page.keyboard.press("r")
    expect(status).not_to_contain_text("Recording")
    expect(status).not_to_contain_text("Transcribing")
    assert page.evaluate(RELEASED)
    assert python_agrees(notebook, "len(recorder.samples) / recorder.sample_rate < 3.9")


def check_files(widget):
    widget.evaluate(DROP, ["<b>notes.txt", list(b"three one four")])
    expect(widget.get_by_role("status")).to_contain_text("<b>notes.txt is not readable audio")
    # More than the server takes in one message.
    wide = encode(spoken(3, 1, rate=192000, channels=8), 192000, codec="pcm_f32le")
    assert len(wide) > 10 << 20
    with widget.page.expect_file_chooser() as chooser:
        widget.get_by_role("button", name="Choose a file").press("Enter")
    chooser.value.set_files({"name": "wide.wav", "mimeType": "audio/wav", "buffer": wide})
    expect(widget.locator(".rnnt-transcript")).to_have_text("“three one”")
    expect(widget.get_by_role("status")).to_be_empty()


def test_a_reader_speaks_and_the_voice_is_not_saved(browser, tmp_path):
    write_notebook(tmp_path, [CELL])
    settings = Path("JUPYTERLAB_SETTINGS_DIR/@jupyter-widgets/jupyterlab-manager")
    (tmp_path / settings).mkdir(parents=True)
    (tmp_path / settings / "plugin.jupyterlab-settings").write_text('{"saveState": true}')
    with lab.visit(browser, tmp_path, "widgets.ipynb", width=800, height=900) as notebook:
        page = notebook.page
        page.evaluate(WATCH_MICROPHONE)
        notebook.run_all()
        check_keys(notebook, 1)
        check_speaking(notebook, widget := notebook.widget(1))
        check_files(widget)
        assert flaws(widget) == []

        notebook.command("docmanager:save")
        saved = json.loads((tmp_path / "root" / "widgets.ipynb").read_text(encoding="utf-8"))
        (state,) = saved["metadata"]["widgets"].values()
        assert any("max_seconds" in one["state"] for one in state["state"].values())
        assert not any(one.get("buffers") for one in state["state"].values())
        assert "three one" not in json.dumps(saved) and '\\"base64\\"' not in str(saved["cells"])

        notebook.open(page.url)  # Python still has the recording
        expect(notebook.widget(1).locator(".rnnt-transcript")).to_have_text("“three one”")

        page.evaluate(WATCH_MICROPHONE)
        widget.get_by_role("button", name="Record").click()
        expect(widget.get_by_role("button", name="Stop")).to_be_visible()
        notebook.command("notebook:clear-all-cell-outputs")
        page.wait_for_function(RELEASED)

        notebook.run_all()
        widget.evaluate(DROP, ["empty.wav", []])
        expect(widget.get_by_role("status")).to_contain_text("it is empty")
        page.evaluate(f"{lab.PANEL}.sessionContext.restartKernel()")
        widget.get_by_role("button", name="Record").click()
        expect(widget.get_by_role("status")).to_contain_text("this page has no kernel")
        assert page.evaluate("tracks.length") == 1
        check_nothing_is_broken(notebook)


def test_a_page_with_no_kernel_says_so_and_leaves_the_microphone_alone(show_widget):
    widget = show_widget(Recorder("rnnt"))
    widget.page.set_viewport_size({"width": 350, "height": 800})
    settle(widget)
    assert answers_keys(widget)
    assert "this page has no kernel" in widget.get_by_role("status").text_content()
    assert flaws(widget) == []


@pytest.mark.parametrize(
    ("address", "message"),
    [("http://lab.test/", "https or localhost"), ("https://lab.test/", "No microphone was found")],
)
def test_an_insecure_page_and_a_missing_microphone_are_named(browser, address, message):
    """The page is served by the test, and its kernel and its lack of a microphone are imitated."""
    recorder = Recorder("rnnt")
    with browser.new_page(offline=True) as page:
        page.route(address, lambda route: route.fulfill(body="<p>", content_type="text/html"))
        page.goto(address)
        page.evaluate("""() => {
            window.element = document.body;
            const fail = () => Promise.reject(new DOMException("", "NotFoundError"));
            if (navigator.mediaDevices) navigator.mediaDevices.getUserMedia = fail;
        }""")
        page.add_script_tag(content=recorder._repr_mimebundle_()[0][SCRIPT])
        page.evaluate(
            f"rnntMeetings['{recorder._link}'].arrive({{ on() {{}}, get() {{}}, send() {{}} }})"
        )
        page.get_by_role("button", name="Record").click()
        expect(page.get_by_role("status")).to_contain_text(message)
