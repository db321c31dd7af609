"""The search box and the page of results."""

import re

import pytest
from playwright.sync_api import expect

from indexer.pipeline.waiting import finish_work
from tests.indexer.access.archives import described, guess, see
from tests.scenes import add as add_folder
from tests.scenes import upload
from tests.webui.browser.looking import assert_accessible, causing, follow, search, without_workers
from tests.webui.samples import add

pytestmark = without_workers


@pytest.fixture
def photos(library):
    """By file name. Every photo is an animal, though two only possibly."""
    guesses = {
        "a": (2019, {"animal": 0.9, "dog": 0.9, "beach": 0.8, "sky": 0.9}),
        "b": (2021, {"animal": 0.9, "dog": 0.8, "ball": 0.9, "beach": 0.4, "sky": 0.9}),
        "c": (2019, {"animal": 0.9, "cat": 0.9, "flower": 0.1, "bed": 0.9, "sky": 0.9}),
        "d": (2021, {"flower": 0.9, "cat": 0.3, "animal": 0.3, "sky": 0.9, "sand": 0.9}),
        "e": (2019, {"beach": 0.9, "dog": 0.05, "animal": 0.3, "eating": 0.9, "sky": 0.9}),
    }
    ids = {}
    for day, (name, (year, confidences)) in enumerate(guesses.items(), 1):
        ids[name] = add(library, variant=day, taken=f"{year}:0{day}:01", filename=f"{name}.jpg").id
        guess(library, ids[name], **confidences)
    return ids


def shows(tiles, names):
    expect(tiles).to_have_count(len(names))
    assert "".join(image.get_attribute("alt")[0] for image in tiles.locator("img").all()) == names


def results(page):
    return page.locator("#items .tile")


def test_the_closest_possible_matches_stand_below_few_results(page, photos):
    closest = page.get_by_role("region", name="Possible matches")
    page.goto("/search?q=dog+beach")
    shows(results(page), "a")
    shows(closest.locator(".tile"), "b")
    expect(closest.get_by_text("40%")).to_have_css("opacity", "1")
    assert_accessible(page)

    search(page, "cat sand")
    expect(closest).to_contain_text("Nothing matches for sure")
    closest.get_by_role("link").click()
    expect(page.locator("#reasons")).to_contain_text("cat ranks 2")

    page.goto("/search?q=flower+bed")
    expect(page.get_by_role("heading", name="No confident matches")).to_be_visible()
    expect(page.locator(".tile")).to_have_count(0)


def test_a_search_says_that_photos_wait_and_fills_in(page, library):
    for scene in ("forest", "street", "kitchen"):
        upload(library, None, scene)
    for take in range(3):
        upload(library, None, "beach", take, ["Cove"])
    finish_work(library)
    upload(library, None, "beach", 3, ["Holiday"])
    page.goto("/search?q=Cove+Holiday")
    note = page.get_by_text("1 photo is still being tagged")
    expect(note).to_be_visible()
    expect(page.get_by_text("Try other words")).to_have_count(0)

    finish_work(library)
    page.evaluate("dispatchEvent(new Event('online'))")  # Spares the wait for the next look.
    expect(page.get_by_role("img", name="beach3.jpg")).to_be_visible()
    expect(page.get_by_role("link", name="Date")).to_be_visible()
    expect(note).to_have_count(0)


@causing(400)
def test_only_slips_are_corrected_and_faults_are_pointed_at(page, photos, monkeypatch):
    see(monkeypatch, {"dog bech": {photos["b"]: 0.9}})
    suggestion = page.get_by_text("Did you mean")
    for sound in ("a woman wearing a hat", "dog and cat"):
        page.goto(f"/search?q={sound}")
        expect(suggestion).to_have_count(0)
    search(page, "dog bech")
    follow(suggestion.get_by_role("link", name="dog beach"))
    shows(results(page), "a")

    search(page, "cat (dog")
    expect(page.locator("mark")).to_have_text("(")
    search(page, "dog stars:5")
    expect(page.get_by_role("alert")).to_contain_text("stars: is not a field. Try rating: instead")


def test_a_completion_counts_what_it_then_finds(page, photos):
    page.goto("/help")
    for typed, options, found in [
        ("dog b", ["beach 1", "ball 1"], "a"),
        ("(cat OR be", ["beach 3", "bed 1"], "eca"),
        ("sky -be", ["beach 3", "bed 4"], "dbc"),
    ]:
        page.get_by_label("Search", exact=True).fill(typed)
        expect(page.get_by_role("option")).to_have_text(options)
        page.keyboard.press("ArrowDown")
        with page.expect_navigation():
            page.keyboard.press("Enter")
        shows(results(page), found)
    page.get_by_label("Search", exact=True).fill("do")
    expect(page.get_by_role("option")).to_have_text(["dog 2"])
    assert_accessible(page)


@pytest.mark.parametrize("start", ["/search?q=sky&possible=1", "/search?q=(dog)OR(cat)"])
def test_each_chip_narrows_to_its_number(page, photos, start):
    page.goto(start)
    total = results(page).count()
    chips = page.get_by_role("navigation", name="Related tags").get_by_role("link")
    offered = [(chip.inner_text().split()[-1], chip.get_attribute("href")) for chip in chips.all()]
    counts = [int(count) for count, _ in offered]
    assert total > counts[0] and counts == sorted(counts, reverse=True)
    for count, link in offered:
        assert re.search(rf'id="total"[^>]*>\s*{count} photo', page.request.get(link).text()), link


def test_a_year_chip_keeps_the_order_by_date(page, photos):
    page.goto("/search")
    follow(page.get_by_role("navigation", name="Years").get_by_text("2019"))
    shows(results(page), "eca")
    expect(page.get_by_role("heading", name="May 2019")).to_be_visible()

    page.goto("/search?q=animal&sort=date")
    follow(page.get_by_role("navigation", name="Years").get_by_text("2019"))
    shows(results(page), "ca")


def test_the_reasons_are_those_of_the_search(page, photos, monkeypatch):
    see(monkeypatch, {"up a ladder": {photos["c"]: 0.8}})
    monkeypatch.setattr(
        "indexer.access.likeness.Likeness.similar", lambda *_, **__: {photos["b"]: 0.75}
    )
    reasons = page.locator("#reasons p")
    for name, query, texts in [
        ("d", "cat OR flower", ["flower ranks 1"]),
        ("b", "(dog beach) OR ball", ["ball ranks 3"]),
        ("a", "dog or beach", ["dog ranks 2", "beach ranks 3", "best one counts: −1.750"]),
        ("a", "dog (cat OR beach)", ["dog ranks 2", "beach ranks 3", "Together: −4.500"]),
        ("c", 'cat "up a ladder"', ["cat ranks 2", "looks like “up a ladder”: 80%"]),
        ("b", f"similar:{photos['a']}", [f"looks like photo {photos['a']}: 75%"]),
        ("b", "dog -ball", []),
    ]:
        page.goto(f"/photos/{photos[name]}?q={query}")
        expect(reasons).to_have_count(len(texts))
        if texts:
            expect(reasons).to_contain_text(texts)


def test_the_viewer_says_which_fact_matched(page, library, tmp_path):
    described(tmp_path / "all/Weekend/a.jpg", said={"dc:title": "<b>Regatta</b> at dawn"})
    add_folder(library, tmp_path / "all")
    page.goto("/search?q=regatta+weekend")
    results(page).click()
    facts = ["Its title: <b>Regatta</b> at dawn", "Its folder: Weekend"]
    expect(page.locator("#reasons p")).to_have_text(facts)


def test_each_word_that_is_asked_for_can_be_reviewed(page, photos):
    page.goto("/search?q=cat+OR+flower+-dog")
    review = page.get_by_role("main").get_by_role("link", name="Review")
    expect(review).to_have_text(["Review cat", "Review flower"])
    expect(page.locator("#items")).to_have_attribute("data-subject", "")


def test_the_examples_in_help_can_be_searched_and_sharing_is_explained(page, photos):
    page.goto("/help")
    expect(page.get_by_role("heading", name="Sharing")).to_be_visible()
    examples = page.locator("dt code").all_inner_texts()
    assert {"rating:3..", "is:missing", "Lisbon 2019"} <= set(examples)
    assert [q for q in examples if not page.request.get("/search", params={"q": q}).ok] == []
