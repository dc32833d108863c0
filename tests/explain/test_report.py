"""The HTML reports, in Chromium."""

import pytest
from playwright.sync_api import expect

import saccade
from benchmarks.explanations import joined
from tests.explain.browser import settle
from tests.explain.conftest import HOSTILE, RATE_HZ, run

TWO_PAGES = 110
"""Lines."""


def show(page, path, narrative=None):
    if narrative:
        path.write_text(narrative.html(), encoding="utf-8")
    page.goto(path.as_uri())


def draw_all(page, within):
    for figure in page.locator(f"{within} figure").all():
        figure.scroll_into_view_if_needed()
        figure.locator("svg.marks").wait_for()


def test_a_day_fits_two_pages_and_zooms_down_to_one_beat(page, data, memory, tmp_path):
    joined(sorted((data / "mitdb").glob("*.hea")), tmp_path / "day.hea")
    told = saccade.narrate(tmp_path / "day.hea", memory=memory)
    assert told.data["summary"]["seconds"] > 24 * 3600
    assert len(str(told).splitlines()) <= TWO_PAGES
    show(page, report := tmp_path / "day.html", told)
    (tmp_path / "day.dat").unlink()
    assert report.stat().st_size < 10e6

    timeline = page.locator('[data-view="timeline"][data-drawn]')
    ticks = timeline.locator(".role-axis-label").last
    whole, box = ticks.text_content(), timeline.get_by_text("Drag here to zoom").bounding_box()
    greatest = told.data["surprises"][0]
    dots = timeline.locator('.mark-symbol path[stroke="white"]')
    top = min(dots.all(), key=lambda dot: dot.bounding_box()["y"]).bounding_box()
    page.mouse.move(top["x"] - 15, box["y"] + 15)
    page.mouse.down()
    page.mouse.move(top["x"] + 25, box["y"] + 15, steps=3)
    page.mouse.up()
    expect(ticks).not_to_have_text(whole)

    min(dots.all(), key=lambda dot: dot.bounding_box()["y"]).click()
    expect(page.locator(".beat h2")).to_contain_text(f"beat {greatest['beat']} at")
    expect(page.locator(".beat .story")).to_contain_text(f"{greatest['bits']:.2f} bits")
    page.get_by_role("button", name="Pause of").first.click()
    pause = told.data["summary"]["longest_pause_seconds"]
    rr_ms = page.locator(".beats [aria-current] td").nth(5).inner_text()
    assert int(rr_ms) == pytest.approx(1000 * pause, abs=5)
    assert page.requested == [report.as_uri()]


def test_names_stay_text_and_every_picture_draws(page, ectopic, memory, tmp_path):
    beats = saccade.learn(ectopic, RATE_HZ, name=HOSTILE, memory=memory).beats
    at = beats.seconds[beats.surprise_bits.idxmax()]
    saccade.label_beat(HOSTILE, at=at, name=HOSTILE, memory=memory)
    saccade.label({"T_peak": HOSTILE}, memory=memory)
    show(page, tmp_path / "report.html", saccade.narrate(ectopic, RATE_HZ, memory=memory))
    assert page.title().startswith(HOSTILE)
    expect(page.locator("h1")).to_contain_text(HOSTILE)
    page.locator(f'#beats [data-show="{at:.3f}"]').first.click()
    expect(page.locator(".beats [aria-current] .label")).to_have_text(HOSTILE)
    draw_all(page, "#beats .stage")
    assert page.locator("#beats .stage svg.marks").count() == 5
    for button in page.locator("#gallery nav button").all():
        button.click()
        draw_all(page, "#gallery .stage")
    page.get_by_role("button", name="graph").click()
    draw_all(page, "#gallery .stage")
    page.locator("#gallery .stage .mark-text text", has_text="</script>").first.hover()
    expect(page.locator("#vg-tooltip-element")).to_contain_text(HOSTILE)
    assert page.locator("img").count() == 0

    for told in (
        saccade.narrate(memory=memory),
        saccade.narrate(ectopic, RATE_HZ, at=at, memory=memory),
    ):
        show(page, tmp_path / f"{told.data['kind']}.html", told)
        expect(page.locator(".story")).to_contain_text(HOSTILE)
        draw_all(page, ".stage")


def test_the_demo_writes_a_report_whose_pictures_can_be_saved(page, tmp_path):
    demo = run("demo", "--report", report := tmp_path / "demo.html")
    assert str(report) in demo.stderr and "The saccades" in demo.stdout
    show(page, report)
    page.locator('[data-view="timeline"] summary').click()
    settle(page)
    with page.expect_download() as saving:
        page.locator('[data-view="timeline"]').get_by_text("Save as PNG").click()
    assert saving.value.path().read_bytes().startswith(b"\x89PNG")
