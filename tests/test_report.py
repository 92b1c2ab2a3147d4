import base64
import io
import shutil
from contextlib import contextmanager

import numpy as np
import pytest
from helpers import AWKWARD_NAMES, DEMO, evaluate, write_methods, write_pairs
from PIL import Image

import toolbox

BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
SCRIPT = "<img src=x onerror=alert(1)>"


@contextmanager
def opened(file):
    """The page, and everything that went wrong or left the machine while it was open."""
    if BROWSER is None:
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER, args=["--disable-quic"])
        page, trouble = browser.new_context(offline=True).new_page(), []
        page.on("pageerror", trouble.append)
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on(
            "request", lambda r: r.url.startswith((file.as_uri(), "data:")) or trouble.append(r.url)
        )
        page.goto(file.as_uri())
        yield page, trouble
        browser.close()


def test_the_report_in_a_browser(cli, tmp_path):
    names = [*AWKWARD_NAMES, SCRIPT]
    write_methods(tmp_path, names)
    write_pairs(tmp_path, gt="gt/Extra/{}.png", pred="pred/=1+1/Extra/{}.png")
    results = evaluate(tmp_path, metrics="all")
    results.save("results")
    assert cli("report", "results", "--worst", 2).status == 0

    with opened(tmp_path / "report.html") as (page, trouble):

        def column(index):
            return page.locator(f"#scores tbody tr > :nth-child({index})").all_text_contents()

        assert sorted(column(1)) == sorted(names)
        assert page.get_by_role("button", name="HCE↓").count() == 2
        position = page.locator("#scores button").all_text_contents().index("MAE↓", 11) + 1
        page.get_by_role("button", name="MAE↓").last.click()
        ascending = column(position)
        assert ascending == sorted(ascending) != ascending[::-1]
        page.get_by_role("button", name="MAE↓").last.click()
        assert column(position) == ascending[::-1]
        for _ in range(2):
            page.get_by_role("button", name="MAE↓").first.click()
            assert column(1)[0] == "=1+1"  # The others lack that data set, and go last.

        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * (
            4 + 3 + 6 * 2 * 3
        )
        text = page.locator("body").text_content()
        assert "clear" in text.partition("number of")[2]
        assert "could be chance" in text
        rows = results.run("=1+1", "Extra").per_image
        gallery = page.locator("details", has_text="=1+1 on Extra").locator("figcaption").first
        assert gallery.text_content().startswith(rows.names[rows.scores.s_measure.argmin()])
        assert trouble == []


def test_the_pictures_are_map_mask_and_error(cli, tmp_path):
    levels, mask = np.array([[[0, 255, 0, 255]], [[0, 0, 1, 1]]], np.uint8)
    evaluate(write_pairs(tmp_path, {"a": (levels, mask)})).save("results")
    cli("report", "results")
    parts = (tmp_path / "report.html").read_text().split("data:image/png;base64,")[1:]
    shown = [
        np.array(Image.open(io.BytesIO(base64.b64decode(p.partition('"')[0]))))[0].tolist()
        for p in parts
    ]
    white = [255, 255, 255]
    assert shown == [
        [0, 255, 0, 255],
        [0, 0, 255, 255],
        [white, [213, 94, 0], [0, 114, 178], white],
    ]


def test_the_report_is_reproducible_and_gives_the_apis_interval(
    cli, tmp_path, saved_demo, demo_results
):
    cli("report", saved_demo, "--out", "a.html")
    cli("report", saved_demo, "--out", "b.html")
    html = (tmp_path / "a.html").read_text()
    assert html == (tmp_path / "b.html").read_text()
    best, second, _ = sorted(
        (r for r in demo_results.runs if r.dataset == "Blobs"), key=lambda r: r.scores.mae
    )
    lead = toolbox.compare(best, second, "mae")
    assert f"{lead.low:+.4f} to {lead.high:+.4f}" in html


def test_images_that_have_moved_are_said_to_be_missing(cli, tmp_path):
    evaluate(write_pairs(tmp_path / "data")).save("results")
    shutil.rmtree(tmp_path / "data")
    status, _, err = cli("report", "results")
    assert (status, "lacks some worst images" in err) == (0, True)
    assert "Pictures are missing" in (tmp_path / "report.html").read_text()


def test_a_report_of_legacy_files_alone(cli, tmp_path):
    assert cli("report", DEMO / "expected/pranet").status == 0
    assert "no scores per image" in (tmp_path / "report.html").read_text()
