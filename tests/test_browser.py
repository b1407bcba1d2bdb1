"""The widgets under a pointer, a finger and the keys. A notebook is dear, so tests share them."""

from html import escape

import nbformat
import pytest
from browser import jupyter_lab
from nbconvert import HTMLExporter
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.support.ui import Select

pytestmark = pytest.mark.browser

HOSTILE = "<img src=x onerror=alert(1)>"
EXPLORER = f"""
import fsic, pandas as pd
x, y = fsic.datasets.sinusoid(2000, omega=1, rng=0)
x = pd.DataFrame({{{HOSTILE!r}: x[:, 0], "other": range(2000)}})
explorer = fsic.widgets.Explorer(x, y, rng=0)
explorer
"""
HOSTS = """
import fsic, numpy as np
noise = np.random.default_rng(0).normal(size=(35, 200))
table = {f"c{j}": noise[j] + noise[0] * (j == 1) for j in range(35)}
screen = fsic.widgets.ScreenExplorer(table, rng=0, progress=False)
screen
"""
#: The mean brightness of the canvas's most opaque pixels, which are dots.
INK = """
const canvas = document.querySelector(".fsic-canvas");
const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
const greys = [];
for (let i = 0; i < data.length; i += 4)
  if (data[i + 3] > 60 && Math.abs(data[i] - data[i + 2]) < 12) greys.push(data[i + 1]);
return greys.reduce((a, b) => a + b, 0) / greys.length;
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with jupyter_lab(tmp_path_factory.mktemp("lab")) as lab:
        yield lab


@pytest.fixture
def lab(server):
    """With an explorer in its opening state."""
    if getattr(server, "source", None) != EXPLORER:
        server.open(EXPLORER)
    server.value("explorer.reset()")
    settled(server)
    return server


def settled(lab):
    """Wait until the page shows Python's state."""
    text = lab.value("explorer._marks['handles'][-1]['text']")
    lab.wait(lambda: lab.all(".fsic-handle")[-1].get_attribute("aria-label").endswith(text))


def edit(lab, actions, devices=None):
    count = lab.value("explorer.edits")
    actions(ActionChains(lab.driver, 50, devices)).perform()
    lab.wait(lambda: lab.value("explorer.edits") > count)
    settled(lab)


def place(lab, location=0):
    return lab.value(f"[explorer.locations.v[{location}, 0], explorer.locations.w[{location}, 0]]")


def towards_middle(lab):
    x, y = place(lab)
    return -40 if x > 0 else 40, 40 if y > 0 else -40


def test_drag_optimise_test_and_hostile_names(lab):
    assert lab.text(".fsic-title") == HOSTILE
    assert not lab.all(".fsic-page img")

    before = place(lab)
    edit(lab, lambda a: a.drag_and_drop_by_offset(lab.one(".fsic-handle"), *towards_middle(lab)))
    assert all(abs(new) < abs(old) - 0.2 for new, old in zip(place(lab), before, strict=True))
    score = lab.value("explorer.score")
    lab.wait(lambda: lab.text(".fsic-score") == f"{score:,.1f}")

    lab.press("Optimise")
    lab.wait(lambda: len(lab.one(".fsic-path").get_attribute("points").split()) > 10)
    lab.value("explorer.stop()")
    assert lab.value("explorer.score") > score

    lab.press("Test")
    assert lab.one(".fsic-verdict").text.startswith("p = 0.00")
    lab.one(".fsic-region")
    assert "rows, against" in lab.text(".fsic-finding")

    before = place(lab)
    edit(lab, lambda a: a.click(lab.one(".fsic-handle")).send_keys(Keys.ARROW_RIGHT))
    assert place(lab) == [pytest.approx(before[0] + 0.067, abs=0.01), before[1]]
    lab.one(".fsic-stale")
    lab.press("Undo")
    lab.one(".fsic-verdict")


def test_a_new_location_takes_the_keys(lab):
    edit(lab, lambda a: a.move_to_element(lab.one(".fsic-canvas")).double_click())
    lab.one(".fsic-handle:nth-child(2):focus")
    before = place(lab, 1)
    edit(lab, lambda a: a.send_keys(Keys.ARROW_UP))
    assert place(lab, 1)[1] > before[1]
    edit(lab, lambda a: a.send_keys(Keys.DELETE))
    assert lab.value("len(explorer.locations)") == 1


def test_looking_is_not_editing(lab):
    state = "[explorer.edits, explorer.locations.to_json(), explorer.gamma]"
    before, slider = lab.value(state), lab.one("[data-name=width_x] input")
    share = (float(slider.get_property("value")) + 6) / 9
    knob = round((share - 0.5) * (slider.size["width"] - 18))
    actions = ActionChains(lab.driver, 50)
    actions.move_to_element_with_offset(slider, knob + 6, 0).click()
    actions.drag_and_drop_by_offset(lab.one(".fsic-handle"), 1, 1).perform()
    for name in ("other", HOSTILE):
        Select(lab.one("[data-name=across] select")).select_by_visible_text(name)
        lab.wait(lambda name=name: lab.text(".fsic-title") == name)
    assert lab.value(state) == before
    edit(
        lab,
        lambda a: (
            a.move_to_element_with_offset(slider, knob, 0)
            .click_and_hold()
            .move_by_offset(-30, 0)
            .release()
        ),
    )


def test_a_column_is_held_fixed_and_let_go(lab):
    score = lab.text(".fsic-score")
    Select(lab.one("[data-name=held] select")).select_by_visible_text("other")
    lab.wait(lambda: lab.text(".fsic-title") == f"{HOSTILE}, adjusted")
    lab.one(".fsic-chip[aria-pressed=true]").click()
    lab.wait(lambda: (lab.text(".fsic-title"), lab.text(".fsic-score")) == (HOSTILE, score))


def test_a_finger_drags_and_a_double_tap_adds(lab):
    before, finger = place(lab), [PointerInput("touch", "finger")]
    offset = towards_middle(lab)
    edit(lab, lambda a: a.drag_and_drop_by_offset(lab.one(".fsic-handle"), *offset), finger)
    assert abs(place(lab)[1]) < abs(before[1]) - 0.2
    finger = [PointerInput("touch", "finger")]
    edit(lab, lambda a: a.move_to_element(lab.one(".fsic-canvas")).double_click(), finger)
    assert lab.value("len(explorer.locations)") == 2


def test_the_dots_follow_a_change_of_theme(lab):
    assert lab.driver.execute_script(INK) < 80
    lab.command("apputils:change-theme", theme="JupyterLab Dark")
    lab.wait(lambda: (lab.driver.execute_script(INK) or 0) > 170)
    lab.command("apputils:change-theme", theme="JupyterLab Light")
    lab.wait(
        lambda: (lab.driver.execute_script(INK) or 255) < 80 and not lab.all("#jupyterlab-splash")
    )


def test_a_reader_without_a_kernel_sees_what_the_author_last_saw(lab):
    opening = lab.one(".fsic-still img").get_attribute("src")
    edit(lab, lambda a: a.drag_and_drop_by_offset(lab.one(".fsic-handle"), 0, 60))
    lab.wait(lambda: lab.one(".fsic-still img").get_attribute("src") != opening)
    lab.command("docmanager:save")
    lab.wait(lambda: "fsic-still" in lab.path.read_text())
    lab.load()  # the picture must keep up after a reload too
    lab.press("Test")
    verdict = lab.one(".fsic-verdict").text
    lab.wait(lambda: verdict in lab.text(".fsic-still") and "Stale" not in lab.text(".fsic-still"))
    assert not lab.one(".fsic-still").is_displayed()
    picture = lab.one(".fsic-still img").get_attribute("src")
    ActionChains(lab.driver).key_down(Keys.CONTROL).send_keys("s").key_up(Keys.CONTROL).perform()
    lab.wait(lambda: picture in lab.path.read_text())
    exported = HTMLExporter().from_notebook_node(nbformat.read(lab.path, 4))[0]
    assert (escape(verdict) in exported, picture in exported) == (True, True)

    lab.source = None
    lab.kernel("restart")
    lab.wait(lambda: "The kernel is gone" in lab.text(".fsic-banner"))
    lab.load()
    lab.wait(lambda: verdict in lab.one(".jp-OutputArea").text)
    assert lab.one(".fsic-still img").is_displayed()
    assert "widget..." not in (shown := lab.one(".jp-OutputArea").text)
    assert "Error" not in shown


def test_a_screens_pairs_open_by_click_search_and_keys(server):
    lab = server
    lab.open(HOSTS, ready=".fsic-cell")
    pvalue = lab.value("screen.results.pvalue_adjusted[0]")
    ActionChains(lab.driver, 50).click(lab.one(".fsic-grid [data-name=c1] text")).perform()
    lab.wait(lambda: lab.one("[data-name=search] input").get_property("value") == "c1")
    assert lab.value("screen.explorer is None")

    ActionChains(lab.driver, 50).click(lab.one(".fsic-cell[data-pair='0']")).perform()
    assert lab.one(".fsic-verdict").get_property("textContent").startswith(f"p = {pvalue:.2g}")
    assert lab.text(".fsic-heading") == "c0 against c1"
    assert lab.text(".fsic-open title").startswith("c0 against c1: effect size")
    bottom = "return arguments[0].getBoundingClientRect().bottom < innerHeight"
    lab.wait(lambda: lab.driver.execute_script(bottom, lab.one(".fsic-canvas")))

    # The keys carry the cursor past the edge of the window, to the last column.
    grid = lab.one(".fsic-grid")
    lab.driver.execute_script("arguments[0].focus()", grid)
    keys = ActionChains(lab.driver).key_down(Keys.SHIFT).send_keys(Keys.ARROW_DOWN * 4)
    keys.key_up(Keys.SHIFT).perform()
    lab.wait(lambda: lab.text("[data-name=rows] .fsic-value") == "6–35")
    ActionChains(lab.driver).send_keys(Keys.ENTER).perform()
    lab.wait(lambda: lab.text(".fsic-heading") != "c0 against c1")
    assert lab.text(".fsic-status").startswith(lab.text(".fsic-heading"))

    lab.one("[data-name=search] input").send_keys("7, c34")
    lab.wait(lambda: len(lab.all(".fsic-item")) == 1)
    lab.one(".fsic-item").click()
    lab.wait(lambda: lab.text(".fsic-heading") == "c17 against c34")
    lab.wait(lambda: "c17 against c34" in lab.text(".fsic-still"))

    lab.command("kernelmenu:shutdown")
    lab.wait(lambda: "The kernel is gone" in lab.text(".fsic-banner"))
