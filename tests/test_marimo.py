import pytest
from browser import marimo_app
from selenium.webdriver import ActionChains
from selenium.webdriver.support.ui import Select

pytestmark = pytest.mark.browser


def test_marimo_runs_an_explorer_inside_another_widget(tmp_path):
    with marimo_app(tmp_path, "import fsic\nfsic.widgets.Playground(rng=0)") as app:
        app.one(".fsic-handle")
        score = app.text(".fsic-score")
        Select(app.one("[data-name=problem] select")).select_by_visible_text("Rotation")
        app.wait(lambda: app.text(".fsic-score") != score)
        score = app.text(".fsic-score")
        ActionChains(app.driver, 50).drag_and_drop_by_offset(
            app.one(".fsic-handle"), 30, 30
        ).perform()
        app.wait(lambda: app.text(".fsic-score") != score)
        app.press("Test")
        assert app.one(".fsic-verdict").text.startswith("p = ")
