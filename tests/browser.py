"""A real JupyterLab or marimo in a real headless Firefox, all on this machine's loopback."""

import json
import os
import secrets
import socket
import subprocess
import sys
import textwrap
from contextlib import contextmanager
from pathlib import Path
from urllib.error import URLError
from urllib.request import urlopen

import nbformat
from selenium import webdriver
from selenium.common import StaleElementReferenceException
from selenium.webdriver.support.ui import WebDriverWait

PREFIX = Path(os.environ["CONDA_PREFIX"])  # pixi's environment, which has the browser
KERNEL = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
# marimo draws each widget in a shadow root.
FIND = """
const roots = [...document.querySelectorAll("marimo-anywidget")].map((host) => host.shadowRoot);
return [document, ...roots].flatMap((root) => [...(root?.querySelectorAll(arguments[0]) ?? [])])"""


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def all(self, selector):
        return self.driver.execute_script(FIND, selector)

    def one(self, selector):
        return self.wait(lambda: self.all(selector))[0]

    def text(self, selector):
        return self.driver.execute_script(f"{FIND}[0]?.textContent", selector)

    def press(self, label):
        self.wait(lambda: [b for b in self.all(".fsic-button") if b.text == label])[0].click()

    def wait(self, condition, ignoring=(StaleElementReferenceException,)):
        return WebDriverWait(self.driver, 90, 0.05, ignoring).until(lambda _: condition())


class Lab(Browser):
    def __init__(self, driver, address, token, folder):
        super().__init__(driver)
        self._address, self._token, self._folder = address, token, folder

    def open(self, source, ready=".fsic-handle"):
        """Run one cell in a new notebook, and wait for its widget."""
        self.source, self.path = source, self._folder / f"{secrets.token_hex(4)}.ipynb"
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.path)
        self.load()
        self.command("notebook:run-all-cells")
        self.wait(lambda: self.all(ready) or self.all("[data-mime-type$=stderr]"))
        assert self.all(ready), self.one(".jp-OutputArea").text

    def load(self):
        self.driver.get(f"{self._address}/doc/tree/{self.path.name}?token={self._token}")
        self.wait(lambda: self.driver.execute_script(f"return {KERNEL}?.status === 'idle'"))

    def command(self, name, **arguments):
        self.driver.execute_script(
            "window.jupyterapp.commands.execute(...arguments)", name, arguments
        )

    def kernel(self, action):
        """Call a method of the kernel's connection, such as restart."""
        self.driver.execute_async_script(f"{KERNEL}.{action}().then(() => arguments[0]())")

    def value(self, expression):
        """Evaluate Python in the notebook's kernel."""
        reply = self.driver.execute_async_script(
            f"""const [value, done] = arguments;
            {KERNEL}.requestExecute({{code: "", silent: true, user_expressions: {{value}}}})
                .done.then(reply => done(reply.content.user_expressions.value));""",
            f"__import__('json').dumps({expression}).encode().hex()",
        )
        assert reply["status"] == "ok", reply
        return json.loads(bytes.fromhex(reply["data"]["text/plain"].strip("'")))


@contextmanager
def firefox():
    options = webdriver.FirefoxOptions()
    options.add_argument("--headless")
    options.binary_location = str(PREFIX / "bin/FirefoxApp/firefox")
    options.unhandled_prompt_behavior = "ignore"
    options.set_preference("dom.disable_beforeunload", True)
    options.set_preference("dom.w3c_touch_events.enabled", 1)
    # Without this, Firefox borrows the system's GTK, which a fresh machine lacks.
    libraries = os.environ | {"LD_LIBRARY_PATH": str(PREFIX / "lib")}
    service = webdriver.FirefoxService(str(PREFIX / "bin/geckodriver"), env=libraries)
    with webdriver.Firefox(options, service) as driver:
        driver.set_window_size(1280, 1100)
        yield driver


@contextmanager
def jupyter_lab(folder):
    port, token = _free_port(), secrets.token_hex()
    private = {
        f"JUPYTER{name}_DIR": str(folder / name)
        for name in ("_CONFIG", "_DATA", "_RUNTIME", "LAB_SETTINGS", "LAB_WORKSPACES")
    }
    settings = folder / "LAB_SETTINGS/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    arguments = [
        *("jupyterlab", "--no-browser", "--allow-root"),
        *("--ip=127.0.0.1", f"--port={port}", f"--IdentityProvider.token={token}"),
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    with _server(arguments, folder, private), firefox() as driver:
        lab = Lab(driver, address := f"http://127.0.0.1:{port}", token, folder)
        lab.wait(lambda: urlopen(f"{address}/api").close() or True, ignoring=[URLError])
        yield lab


@contextmanager
def marimo_app(folder, source):
    """One cell, run as a marimo app."""
    cell = textwrap.indent(source.strip(), "    ")
    notebook = f"import marimo\napp = marimo.App()\n@app.cell\ndef _():\n{cell}\n    return\n"
    (folder / "app.py").write_text(notebook)
    port = _free_port()
    arguments = ["marimo", "run", "app.py", "--headless", "--host=127.0.0.1", f"--port={port}"]
    private = {f"XDG_{name}_HOME": str(folder) for name in ("CONFIG", "STATE", "CACHE")}
    with (
        _server(arguments, folder, private | {"MARIMO_SKIP_UPDATE_CHECK": "1"}),
        firefox() as driver,
    ):
        browser, address = Browser(driver), f"http://127.0.0.1:{port}"
        browser.wait(lambda: urlopen(f"{address}/health").close() or True, ignoring=[URLError])
        driver.get(address)
        yield browser


@contextmanager
def _server(arguments, folder, environment):
    command, environment = [sys.executable, "-m", *arguments], os.environ | environment
    with (
        (folder / "server.log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log) as server,
    ):
        try:
            yield
        finally:
            server.terminate()


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
