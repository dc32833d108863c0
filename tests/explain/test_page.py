"""The analyst's page, in Chromium, on a running daemon."""

import pytest
from playwright.sync_api import expect

import saccade
from tests.explain.browser import settle
from tests.explain.conftest import HOSTILE, RATE_HZ, serving, write_csv

NAME = "<script>"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def served(mitdb, ectopic, tmp_path_factory):
    """The page's address, the file of a learned recording, and the memory."""
    folder = tmp_path_factory.mktemp("served")
    path = write_csv(folder / f"{NAME}.csv", mitdb("119", 90))
    saccade.learn(ectopic, RATE_HZ, name=HOSTILE, memory=folder / "memory")
    saccade.learn(path, memory=folder / "memory")
    with serving(folder / "memory") as address, saccade.Memory(folder / "memory") as memory:
        yield address, path, memory


@pytest.fixture
def page(page, served):
    page.goto(served[0])
    yield page
    origin = served[0].partition("#")[0]
    assert all(url.startswith(origin) for url in page.requested)


def beats_of(served):
    return saccade.annotate(served[1], memory=served[2]).beats


def open_recording(page):
    page.get_by_role("link", name=NAME, exact=True).click()
    page.wait_for_selector(".beat")
    settle(page)


def test_names_stay_text_and_the_token_leaves_the_address(page):
    expect(page.locator("td:first-child")).to_have_text([NAME, HOSTILE])
    assert "token" not in page.url
    open_recording(page)
    expect(page.locator("h1")).to_contain_text(f"{NAME}: 90.0 s")
    page.reload()
    expect(page.locator(".beat h2")).to_contain_text(f"{NAME}: beat")
    page.get_by_role("link", name="Memory").click()
    expect(page.locator("main > .story")).to_contain_text(HOSTILE)


def test_without_the_token_nothing_of_the_memory_is_shown(page, served):
    origin = served[0].partition("#")[0]
    page.goto(f"{origin}#token=wrong")
    expect(page.get_by_role("alert")).to_contain_text("saccade page")
    for view in ("recordings", "surprises", "memory", f"recordings/{NAME}"):
        assert page.request.get(f"{origin}views/{view}").status == 401


def test_a_surprise_opens_its_beat_even_without_the_signal(page):
    page.get_by_role("link", name="Surprises").click()
    row = page.get_by_role("row").filter(has_text=HOSTILE).filter(has_text="spawned").first
    bits = row.locator("td").first.inner_text()
    row.get_by_role("link").click()
    expect(page.locator(".beat .story")).to_contain_text(f"{bits} bits")
    expect(page.locator(".beat .notice")).to_contain_text("need its signal")


def test_a_key_labels_one_beat_and_changes_the_beats_table(page, served):
    before = beats_of(served)
    open_recording(page)
    own = page.locator(".beats [aria-current] td")
    beat = int(own.first.inner_text()) + 1
    page.keyboard.press("ArrowRight")
    expect(own.first).to_have_text(str(beat))
    page.keyboard.press("q")
    expect(own.nth(2)).to_have_text("Q")
    expect(page.locator("#overview .story")).to_contain_text("1 Q")
    after = beats_of(served)
    assert after.label[after.label != before.label].to_dict() == {beat: "Q"}


def test_an_answer_in_review_spreads_through_the_beats_table(page, served):
    before = beats_of(served)
    page.get_by_role("row").filter(has=page.get_by_role("link", name=NAME, exact=True)).get_by_text(
        "Review"
    ).click()
    questions = page.locator("#questions nav button")
    page.wait_for_selector('[data-view="strip"][data-drawn]')
    at = float(questions.first.get_attribute("data-show"))
    page.keyboard.press("f")
    expect(questions.first.locator("output")).to_have_text("F")
    expect(questions.nth(1)).to_have_attribute("aria-current", "true")
    after = beats_of(served)
    changed = after[after.label != before.label]
    assert set(changed.label) == {"F"} and len(changed) > 1
    assert (changed.seconds - at).abs().min() < 0.001
    expect(page.locator("#tally")).to_contain_text(f"{(after.label == 'F').sum()} F")

    settle(page)
    page.get_by_label("Another label").fill(HOSTILE)
    page.keyboard.press("Enter")
    expect(page.locator(".labeller [data-label]").last).to_have_text(HOSTILE)
    assert HOSTILE in set(beats_of(served).label)


def test_the_timeline_and_the_strip_lead_to_the_beat_that_was_clicked(page):
    open_recording(page)
    for view, share in (("timeline", 0.5), ("strip", 0.9)):
        sheet = page.locator(f'[data-view="{view}"] .mark-rect path[opacity="0"]').first
        page.locator(f'[data-view="{view}"]').scroll_into_view_if_needed()
        box = sheet.bounding_box()
        sheet.click(position={"x": share * box["width"], "y": 0.3 * box["height"]}, force=True)
        settle(page)
        at = float(page.locator(".beat").get_attribute("data-seconds"))
        assert at == pytest.approx(45 if view == "timeline" else 49, abs=1.4)


def test_a_query_gives_a_table_and_a_write_is_refused(page):
    page.get_by_role("link", name="Query").click()
    page.get_by_label("Cypher").fill("MATCH (r:Recording) RETURN r.name AS name ORDER BY r.seconds")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#answer td")).to_have_text([HOSTILE, NAME])
    page.get_by_label("Cypher").fill("MATCH (r:Recording) DETACH DELETE r")
    page.get_by_role("button", name="Run").click()
    expect(page.locator("#answer").get_by_role("alert")).to_be_visible()


def test_pointing_at_a_wave_teaches_it(page, served):
    open_recording(page)
    root = float(page.locator(".beat").get_attribute("data-seconds"))
    figure = page.locator('[data-view="scan-path"]')
    figure.scroll_into_view_if_needed()
    name = figure.locator("text", has_text="T_peak").first.bounding_box()
    page.mouse.click(name["x"] + name["width"] / 2, name["y"] - 60)
    waves = saccade.annotate(served[1], memory=served[2]).waves
    peak = waves.seconds[(waves.landmark == "T_peak") & (waves.seconds > root)].iloc[0]
    assert float(page.locator('[name="at"]').inner_text()) == pytest.approx(peak, abs=0.01)

    page.get_by_label("Its name").fill(" ")
    page.keyboard.press("Enter")
    expect(page.locator("dialog .notice")).to_contain_text("printable characters")
    page.get_by_label("Its name").fill("hump")
    page.keyboard.press("Enter")
    expect(page.locator(".beat .story")).to_contain_text("Expected hump")
    waves = saccade.annotate(served[1], memory=served[2]).waves
    assert (waves.seconds[waves.landmark == "hump"] - peak).abs().min() < 0.04
