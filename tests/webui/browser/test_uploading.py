from playwright.sync_api import expect

from indexer.access.editing import Editor
from indexer.intake.adding import Intake, find
from tests.indexer.reading.files import encoded
from tests.webui.browser.looking import (
    assert_accessible,
    causing,
    follow,
    in_both_set_ups,
    on_a_phone,
    payload,
    search,
    typed_tags,
    without_workers,
)
from tests.webui.samples import add, jpeg


@causing(400)
@in_both_set_ups
def test_a_new_user_uploads_photos_and_finds_them(page):
    page.goto("/")
    follow(page.get_by_role("link", name="Upload photos"))
    files = [payload(f"{name}.jpg", jpeg(name)) for name in ("chelsea", "coffee")]
    bad = [payload("broken.jpg", b"words"), payload("film.mp4", b"frames", "video/mp4")]
    page.get_by_label("Choose photos").set_input_files([*bad, *files])
    page.get_by_label("Tags for all of them").fill("Lisbon, Oma")
    page.get_by_role("button", name="Upload 3 photos").click()

    expect(page.locator("#tally")).to_have_text("2 done · 2 failed")
    expect(page.locator(".failed small").first).to_contain_text("not a JPEG")
    expect(page.get_by_role("button", name="Retry")).to_have_count(0)
    assert_accessible(page)
    page.get_by_role("link", name="Lisbon").first.click()
    expect(page.locator(".tile")).to_have_count(2)
    search(page, "oma")
    expect(page.locator(".tile")).to_have_count(2)


def test_a_dropped_folder_becomes_one_batch_with_a_suggested_tag(page, library, tmp_path):
    add(library, tags=["Rome, GA"])
    folder = tmp_path / "holiday"
    (folder / "day two").mkdir(parents=True)
    for variant, name in enumerate(["a.jpg", "day two/b.jpg", ".hidden.jpg"]):
        (folder / name).write_bytes(jpeg("rocket", variant))
    page.goto("/upload")
    devtools = page.context.new_cdp_session(page)
    dragged = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send(
            "Input.dispatchDragEvent", {"type": step, "x": 400, "y": 200, "data": dragged}
        )
    page.get_by_role("button", name="Rome, GA").click()
    page.get_by_role("button", name="Upload 2 photos").click()

    expect(page.locator("#tally")).to_have_text("2 done")
    page.get_by_role("img", name="b.jpg").click()
    expect(page.locator(".viewer [data-source=owner] a")).to_have_text("Rome, GA")
    expect(page.locator(".viewer")).to_contain_text("2 photos")


@causing(504)
def test_a_lost_answer_is_asked_for_again_and_undoes_nothing(page, library):
    def lose_the_answer(route):
        # Playwright cannot pass a file on, so the test sends what the page did.
        fields = {"photos": payload("cat.jpg", jpeg()), "tags": "Rex, sofa"}
        fields["group"] = page.evaluate("sent.get('group')")
        headers = {
            name: route.request.headers[name] for name in ("idempotency-key", "x-csrf-token")
        }
        assert page.request.post(route.request.url, headers=headers, multipart=fields).ok
        Editor(library, None).tag([1], remove=["Rex"])
        route.fulfill(status=504)

    page.goto("/upload")
    page.evaluate("""() => {
      const { send } = XMLHttpRequest.prototype;
      XMLHttpRequest.prototype.send = function (body) { send.call(this, (window.sent = body)); };
    }""")
    page.route("**/uploads", lose_the_answer, times=1)
    page.get_by_label("Choose photos").set_input_files(payload("cat.jpg", jpeg()))
    page.get_by_label("Tags for all of them").fill("Rex, sofa")
    page.get_by_role("button", name="Upload 1 photo").click()
    expect(page.locator("#tally")).to_have_text("1 done")
    assert typed_tags(page, 1) == {"sofa"}


def test_a_failed_file_is_listed_and_goes_through_once_it_is_mended(page, library, tmp_path):
    file = tmp_path / "half-copied.jpg"
    file.write_bytes(jpeg()[:20])
    intake = Intake(library)
    intake.register(intake.select_changed(find(library, [file])))
    page.goto("/status")
    expect(page.get_by_text(file.name)).to_be_visible()
    file.write_bytes(jpeg())
    page.get_by_role("button", name="Retry").click()
    expect(page.locator(".figures dd")).to_have_text(["1", "0", "0"])


@causing(404)
def test_a_cut_photo_is_marked_wherever_it_shows_and_a_failure_can_be_dismissed(page):
    page.goto("/upload")
    files = [payload("cut.jpg", jpeg()[:2500]), payload("half.png", encoded("PNG")[:-60])]
    page.get_by_label("Choose photos").set_input_files(files)
    page.get_by_role("button", name="Upload 2 photos").click()
    expect(page.locator("#tally")).to_have_text("1 done · 1 failed")
    expect(page.locator(".tagged small")).to_contain_text("cut short")

    page.goto("/status")
    assert_accessible(page)
    page.get_by_role("button", name="Dismiss half.png").click()
    expect(page.get_by_text("No file has failed.")).to_be_visible()
    follow(page.get_by_role("link", name="Open cut.jpg"))
    expect(page.locator(".viewer .note")).to_contain_text("cut short")
    search(page, "owner:me")
    expect(page.locator(".tile")).to_contain_text("Damaged")


@causing(400, 500)
def test_failed_uploads_are_tried_again_with_the_tags_put_right(page):
    page.goto("/upload")
    page.route("**/uploads", lambda route: route.fulfill(status=500), times=1)
    files = [payload(f"{name}.jpg", jpeg(name)) for name in ("chelsea", "coffee", "rocket")]
    page.get_by_label("Choose photos").set_input_files(files[0])
    page.get_by_role("button", name="Upload 1 photo").click()
    page.get_by_role("button", name="Retry", exact=True).click()
    expect(page.locator("#tally")).to_have_text("1 done")

    page.get_by_label("Choose photos").set_input_files(files[1:])
    page.get_by_label("Tags for all of them").fill("long" * 200)
    page.get_by_role("button", name="Upload 2 photos").click()
    expect(page.locator("#tally")).to_have_text("1 done · 2 failed")
    page.get_by_label("Tags for all of them").fill("short")
    page.get_by_role("button", name="Retry all").click()
    expect(page.locator("#tally")).to_have_text("3 done")
    assert typed_tags(page, 3) == {"short"}


def test_an_upload_says_that_it_took_a_photo_out_of_the_trash(page, library):
    Editor(library, None).trash([add(library).id])
    page.goto("/upload")
    page.get_by_label("Choose photos").set_input_files(payload("again.jpg", jpeg()))
    page.get_by_role("button", name="Upload 1 photo").click()
    expect(page.locator(".tagged small")).to_have_text("It was in the trash, and is restored.")


@on_a_phone
@without_workers
def test_the_button_stays_in_sight_under_many_suggestions(page, library):
    add(library, tags=[f"a rather long suggestion {number}" for number in range(12)])
    page.set_viewport_size({"width": 360, "height": 560})
    page.goto("/upload")
    page.get_by_label("Choose photos").set_input_files(payload("new.jpg", jpeg("rocket")))
    expect(page.get_by_role("button", name="Upload 1 photo")).to_be_in_viewport(ratio=1)
