"""A screen's report and a result's HTML, in a real browser."""

import numpy as np
import pandas as pd
import pytest
from browser import firefox

import fsic

MARKUP = '<img src=x onerror="document.title=1">'
LEVEL = "</td><script>document.title=2</script> $a$ & é"


@pytest.fixture
def table(rng):
    z = rng.normal(size=300)
    columns = {MARKUP: z, "plan": np.where(z + rng.normal(size=300) > 1, LEVEL, "basic")}
    return pd.DataFrame(columns | {"noise": rng.normal(size=300), "<b>same</b>": 1})


@pytest.mark.browser
def test_the_pages_show_everything_and_users_text_stays_text(table, tmp_path):
    found = fsic.report(table, path=tmp_path / "report.html", title=MARKUP, rng=0)
    pd.testing.assert_frame_equal(found, fsic.screen(table, rng=0))
    result = fsic.nfsic_test(table[MARKUP], table.plan, rng=0)
    (tmp_path / "result.html").write_text('<meta charset="utf-8">' + result._repr_html_(), "utf-8")
    with firefox() as driver:
        driver.get((tmp_path / "report.html").as_uri())
        assert driver.title == driver.find_element("css selector", "h1").text == MARKUP
        (section,) = driver.find_elements("css selector", "section")
        assert LEVEL in found["where"][0] and found["where"][0] in section.text
        assert f"{found.effect_size[0]:.2f} ({found.effect_low[0]:.2f} to" in section.text
        assert "<b>same</b> is constant" in driver.find_element("css selector", "ul").text
        images = driver.execute_script(
            "return [...document.images].map(i => [i.src, i.naturalWidth])"
        )
        assert [source[:14] for source, width in images if width > 300] == ["data:image/png"] * 2
        assert not driver.find_elements("css selector", "script, link, b")

        driver.get((tmp_path / "result.html").as_uri())
        assert result.where in driver.find_element("css selector", "table").text
        assert not driver.title and not driver.find_elements("css selector", "script, img")


def test_a_report_says_what_was_held_fixed_and_that_nothing_was_found(table, tmp_path):
    fsic.report(table, "noise", given=MARKUP, path=tmp_path / "none.html", rng=0)
    page = (tmp_path / "none.html").read_text("utf-8")
    assert (
        "and 0 are dependent" in page and "Adjusted for &lt;img" in page and "<section" not in page
    )
    with pytest.raises(FileNotFoundError, match="folder"):
        fsic.report(table, path=tmp_path / "absent" / "report.html")
