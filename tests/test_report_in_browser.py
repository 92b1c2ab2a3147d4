"""The report in Chromium: on a desktop and on a phone, by pointer and by keyboard."""

import shutil

import numpy as np
import pytest
from helpers import AWKWARD_NAMES, evaluate, write_methods, write_pairs

from toolbox.views.report import report

BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
LONG_NAME = "SelfReformer_ResNet50_without_refinement_epoch_120_seed_3"
NAMES = [*AWKWARD_NAMES, "<img src=x onerror=alert(1)>", '"quoted"', LONG_NAME]
DESKTOP, PHONE = 1600, 390


@pytest.fixture(scope="module")
def browser():
    if BROWSER is None:
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=BROWSER, args=["--disable-background-networking", "--disable-quic"]
        )


@pytest.fixture
def opened(browser, tmp_path):
    """Write a report and open it. Any error, dialog or request for another file fails the test."""
    context, trouble = browser.new_context(offline=True), []

    def open_report(results, width=DESKTOP, **options):
        address = report(results, tmp_path, **options).as_uri()
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 844})
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda r: r.url.startswith((address, "data:")) or trouble.append(r.url))
        page.goto(address)
        return page

    yield open_report
    context.close()
    assert trouble == []


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    root = write_methods(tmp_path_factory.mktemp("awkward"), NAMES)
    write_pairs(root, gt="gt/Extra/{}.png", pred="pred/=1+1/Extra/{}.png")
    return evaluate(root)


def methods(page):
    return page.locator("#scores tbody th").all_text_contents()


def legend(plot):
    rows = plot.locator(".legend tbody tr").all()
    return {r.locator("th").text_content(): r.locator("td").all_text_contents() for r in rows}


def values_at(results, step, *curves):
    runs = (run for run in results.runs if run.dataset == "Blobs")
    return {run.method: [f"{run.curves[name][step]:.4f}" for name in curves] for run in runs}


def test_names_stay_text_and_every_picture_loads(opened, awkward):
    page = opened(awkward, worst=2, datasets=["Extra", "Set"])
    assert sorted(methods(page)) == sorted(legend(page.locator(".plot").nth(1))) == sorted(NAMES)
    loaded = page.evaluate("[...document.images].map(image => image.naturalWidth > 0)")
    assert loaded == [True] * (len(awkward.runs) * 2 * 3)


def test_sorting_is_by_the_full_values_with_blanks_last(opened, demo_results, awkward):
    page = opened(demo_results, digits=0, worst=0)
    runs = sorted(
        (r for r in demo_results.runs if r.dataset == "Blobs"), key=lambda r: r.scores.mae
    )
    page.get_by_role("button", name="MAE↓").first.click()
    assert methods(page) == [run.method for run in runs] != sorted(methods(page))
    page.keyboard.press("Enter")
    assert methods(page) == [run.method for run in runs[::-1]]
    page = opened(awkward, worst=0, datasets=["Extra", "Set"])
    for _ in range(2):
        page.get_by_role("button", name="MAE↓").first.click()
        assert methods(page)[0] == "=1+1"  # The others lack that data set.


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_pointing_at_a_curve_gives_its_values(opened, demo_results, width):
    page = opened(demo_results, width, worst=0)
    plot, curves = page.locator(".plot").first, demo_results.run("Noisy", "Blobs").curves
    plot.locator(".area").scroll_into_view_if_needed()

    def place(ticks, side, size, value):
        """In the window, going by the axis's own labels."""
        labels = plot.locator(f"{ticks} span").all()
        numbers = [float(label.text_content()) for label in labels]
        centres = [(box := label.bounding_box())[side] + box[size] / 2 for label in labels]
        return np.polyval(np.polyfit(numbers, centres, 1), value)

    x = place(".x-ticks", "x", "width", curves.recall[110])
    y = place(".y-ticks", "y", "height", curves.precision[110])
    page.mouse.move(x, y)
    step = int(plot.locator("input").input_value())
    assert abs(step - 110) <= 1  # Neighbouring points are about a pixel apart.
    assert legend(plot) == values_at(demo_results, step, "recall", "precision")
    assert plot.locator("tr.pointed th").text_content() == "Noisy"


def test_the_keyboard_gives_values_and_isolates_a_method(opened, demo_results):
    page = opened(demo_results, worst=0)
    plot = page.locator("details", has_text="F curve").locator(".plot").first
    page.get_by_text("F curve", exact=True).focus()
    for key in ["Tab", "Home", "ArrowRight", "ArrowRight", "ArrowRight"]:
        page.keyboard.press(key)
    assert plot.locator("output").text_content() == f"{3 / 255:.3f}"
    assert legend(plot) == values_at(demo_results, 3, "f")

    def visible():
        return page.evaluate(
            """[...document.querySelectorAll(".area [data-method]")]
               .filter(line => getComputedStyle(line).opacity > 0.5).map(l => l.dataset.method)"""
        )

    for key in ["Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    assert visible() == ["Sharp"] * 8
    plot.locator(".area").hover()
    assert plot.locator("tr.pointed th").text_content() == "Sharp"
    page.keyboard.press("Escape")
    assert len(visible()) == 24


def test_on_a_phone_all_text_is_legible_and_nothing_is_covered(opened, awkward):
    page = opened(awkward, PHONE)
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE
    sizes = page.evaluate(
        """[...document.querySelectorAll("main *")]
           .map(element => parseFloat(getComputedStyle(element).fontSize))"""
    )
    assert min(sizes) >= 12
    assert page.locator("svg text").count() == 0  # Such text would shrink with its figure.
    page.get_by_text("Scroll sideways").wait_for()
    pinned = page.locator("#scores th.name").first
    assert pinned.bounding_box()["width"] < 0.4 * PHONE
    page.locator("#scores button").last.focus()
    for _ in range(page.locator("#scores button").count() - 1):
        names, heading = pinned.bounding_box(), page.locator(":focus").bounding_box()
        assert names["x"] + names["width"] <= heading["x"] <= PHONE - heading["width"]
        page.keyboard.press("Shift+Tab")


def test_a_wide_window_is_used_and_figures_are_described(opened, demo_results):
    page = opened(demo_results, worst=1)
    assert page.locator(".scroll").bounding_box()["width"] > 0.95 * DESKTOP
    peak = demo_results.run("Soft", "Islands").scores.max_f
    described = page.get_by_role("img", name="F-measure against threshold on Islands")
    assert f"Soft, {peak:.3f} at threshold" in described.get_attribute("aria-label")
    assert page.get_by_role("img", name="The map of Soft for").count() == 2
