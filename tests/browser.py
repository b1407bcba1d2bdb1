"""A real JupyterLab in a real headless Firefox, both on this machine's loopback."""

import json
import os
import secrets
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.error import URLError
from urllib.request import urlopen

import nbformat
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

PREFIX = Path(os.environ["CONDA_PREFIX"])  # pixi's environment, which has the browser
KERNEL = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"


class Lab:
    def __init__(self, driver, address, token, folder):
        self.driver, self._address, self._token, self._folder = driver, address, token, folder

    def open(self, source, ready=".fsic-map"):
        """Run one cell in a new notebook, and wait for its widget."""
        name = f"{secrets.token_hex(4)}.ipynb"
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self._folder / name)
        self.driver.get(f"{self._address}/doc/tree/{name}?token={self._token}")
        self.wait(lambda: self.driver.execute_script(f"return {KERNEL}?.status === 'idle'"))
        self.command("notebook:run-all-cells")
        self.wait(lambda: self.all(ready) or self.all("[data-mime-type$=stderr]"))
        assert self.all(ready), self.one(".jp-OutputArea").text

    def command(self, name, **arguments):
        self.driver.execute_script(
            "window.jupyterapp.commands.execute(...arguments)", name, arguments
        )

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

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.wait(lambda: self.all(selector))[0]

    def text(self, selector):
        script = "return document.querySelector(arguments[0])?.textContent"
        return self.driver.execute_script(script, selector)

    def press(self, label):
        self.wait(lambda: [b for b in self.all(".jupyter-button") if b.text == label])[0].click()

    def wait(self, condition, ignoring=()):
        return WebDriverWait(self.driver, 90, 0.05, ignoring).until(lambda _: condition())


@contextmanager
def jupyter_lab(folder):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, token = f"http://127.0.0.1:{port}", secrets.token_hex()
    private = {
        f"JUPYTER{name}_DIR": str(folder / name)
        for name in ("_CONFIG", "_RUNTIME", "LAB_SETTINGS", "LAB_WORKSPACES")
    }
    settings = folder / "LAB_SETTINGS/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    with ExitStack() as stack:
        server = stack.enter_context(
            subprocess.Popen(
                [
                    *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"),
                    *("--ip=127.0.0.1", f"--port={port}", f"--IdentityProvider.token={token}"),
                    "--LabApp.expose_app_in_browser=True",
                    "--LabApp.news_url=None",
                    "--LabApp.extension_manager=readonly",
                    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
                ],
                cwd=folder,
                env=os.environ | private,
                stderr=stack.enter_context((folder / "server.log").open("w")),
            )
        )
        stack.callback(server.terminate)
        options = webdriver.FirefoxOptions()
        options.add_argument("--headless")
        options.binary_location = str(PREFIX / "bin/FirefoxApp/firefox")
        options.unhandled_prompt_behavior = "ignore"
        options.set_preference("dom.disable_beforeunload", True)
        # Without this, Firefox borrows the system's GTK, which a fresh machine lacks.
        libraries = os.environ | {"LD_LIBRARY_PATH": str(PREFIX / "lib")}
        service = webdriver.FirefoxService(str(PREFIX / "bin/geckodriver"), env=libraries)
        driver = stack.enter_context(webdriver.Firefox(options, service))
        driver.set_window_size(1280, 1000)
        lab = Lab(driver, address, token, folder)
        lab.wait(lambda: urlopen(f"{address}/api").close() or True, ignoring=[URLError])
        yield lab
