"""Drive a real JupyterLab with Chromium. As a script, screenshot a notebook's widgets:

python -m tests.display.lab chapters/02_forward.ipynb screenshots [--dark] [--width 700]
"""

import argparse
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.display.reading import settle

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
PANEL = "window.jupyterapp?.shell.currentWidget"
KERNEL = f"{PANEL}?.sessionContext?.session?.kernel"


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium(*flags):
    if (executable := find_chromium()) is None:
        raise RuntimeError("Chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=[*QUIET, *flags])
        try:
            yield browser
        finally:
            browser.close()


def write_settings(folder, dark):
    settings = {
        "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
        "apputils-extension/themes": {"theme": f"JupyterLab {'Dark' if dark else 'Light'}"},
        "notebook-extension/tracker": {"autoStartDefaultKernel": True},
    }
    for name, values in settings.items():
        path = folder / "@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))


@contextmanager
def server(home, dark):
    """A server on loopback for home/root. It trusts only the notebooks that were run there."""
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR",
               "JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR")  # fmt: skip
    token = secrets.token_hex()
    environment = os.environ | {name: str(home / name) for name in folders}
    shutil.rmtree(home / "JUPYTER_RUNTIME_DIR", ignore_errors=True)
    write_settings(home / "JUPYTERLAB_SETTINGS_DIR", dark)
    command = [
        sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1",
        "--port=0", "--expose-app-in-browser", f"--ServerApp.root_dir={home / 'root'}",
        "--LabApp.news_url=None", "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]  # fmt: skip
    with (home / "server.log").open("w") as log:
        process = subprocess.Popen(
            command, env=environment | {"JUPYTER_TOKEN": token}, stdout=log, stderr=log
        )
    try:
        yield wait_for_port(process, home), token
    finally:
        process.terminate()
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()


def wait_for_port(process, home):
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        # The server writes this file last, and not all at once.
        for info in (home / "JUPYTER_RUNTIME_DIR").glob("jpserver-*.json"):
            if (text := info.read_text()).rstrip().endswith("}"):
                return json.loads(text)["port"]
        time.sleep(0.2)
    raise RuntimeError(f"JupyterLab did not start:\n{(home / 'server.log').read_text()}")


class Lab:
    """One open notebook. `errors` collects the page's uncaught exceptions."""

    def __init__(self, page):
        self.page, self.errors = page, []
        self.widgets = page.locator(".jp-OutputArea .rnnt")
        page.on("pageerror", lambda error: self.errors.append(error.stack or str(error)))

    def open(self, url):
        self.page.goto(url)
        self.wait_for_kernel()
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def wait_for_kernel(self):
        self.page.wait_for_function(f"{KERNEL}?.connectionStatus === 'connected'")

    def cells(self):
        return self.page.evaluate(f"{PANEL}.content.model.toJSON().cells")

    def command(self, name, **arguments):
        run = "async ([name, values]) => { await jupyterapp.commands.execute(name, values); }"
        self.page.evaluate(run, [name, arguments])

    def output(self, cell, selector):
        """An element in the output of the cell of this index, once it is in sight."""
        self.page.wait_for_function(f"{PANEL}?.content.widgets?.length > {cell}")
        self.page.evaluate(f"{PANEL}.content.scrollToItem({cell}, 'start')")
        area = f'.jp-Cell[data-windowed-list-index="{cell}"]:visible .jp-OutputArea'
        element = self.page.locator(f"{area} {selector}").first
        element.scroll_into_view_if_needed()
        return element

    def widget(self, cell):
        settle(widget := self.output(cell, ".rnnt"))
        return widget

    def run_all(self):
        """Run every cell, and raise any error that a cell does not expect."""
        self.command("notebook:run-all-cells")
        for cell in self.cells():
            expected = "raises-exception" in cell["metadata"].get("tags", [])
            for output in cell.get("outputs", []):
                if output["output_type"] == "error" and not expected:
                    raise RuntimeError(f"{output['ename']}: {output['evalue']}")

    def widget_cells(self):
        return [
            i for i, cell in enumerate(self.cells()) if "run this cell to interact" in str(cell)
        ]

    def screenshot_widgets(self, folder):
        for number, cell in enumerate(self.widget_cells(), start=1):
            widget = self.widget(cell)
            widget.screenshot(path=folder / f"widget{number:02}.png")
            for tab in widget.locator(".rnnt-tabs button").all():
                tab.click()
                name = f"widget{number:02}_{tab.get_attribute('data-value')}.png"
                widget.screenshot(path=folder / name)

    def screenshot_pages(self, folder, prefix):
        """The whole notebook, a screen at a time."""
        scroller = self.page.locator(".jp-Notebook .jp-WindowedPanel-outer")
        height, screen = scroller.evaluate("e => [e.scrollHeight, e.clientHeight]")
        for number, top in enumerate(range(0, max(height - screen, 1), screen - 60), start=1):
            scroller.evaluate("(e, top) => { e.scrollTop = top; }", top)
            self.page.wait_for_timeout(200)
            scroller.screenshot(path=folder / f"{prefix}{number:02}.png")


@contextmanager
def visit(browser, home, name, *, dark=False, width=1200, height=1400):
    """Start a server, and open home/root/`name` beside the file browser."""
    with server(home, dark) as (port, token):
        page = browser.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(120_000)
        try:
            lab = Lab(page)
            lab.open(f"http://127.0.0.1:{port}/lab/tree/{name}?token={token}")
            yield lab
        finally:
            page.close()


@contextmanager
def open_notebook(browser, notebook, **look):
    """A copy of the notebook, open and not yet run, as a reader first meets it."""
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "root").mkdir()
        shutil.copy(notebook, Path(folder) / "root")
        with visit(browser, Path(folder), notebook.name, **look) as lab:
            yield lab


def main():
    parser = argparse.ArgumentParser(description="Screenshot a notebook's widgets in JupyterLab.")
    parser.add_argument("notebook", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("--width", type=int, default=1200)
    parser.add_argument("--pages", action="store_true", help="also every screen, un-run and run")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    look = {"dark": options.dark, "width": options.width}
    with chromium() as browser, open_notebook(browser, options.notebook, **look) as lab:
        if options.pages:
            lab.screenshot_pages(options.folder, "stored")
        lab.run_all()
        if options.pages:
            lab.screenshot_pages(options.folder, "run")
        lab.screenshot_widgets(options.folder)
        print(f"{len(lab.widget_cells())} widgets in {options.folder}", *lab.errors, sep="\n")
        return int(bool(lab.errors))


if __name__ == "__main__":
    sys.exit(main())
