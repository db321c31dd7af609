from playwright.sync_api import expect

from tests.webui.browser.looking import assert_accessible, causing, payload, typed_tags
from tests.webui.samples import add

LIST = "Natur\r\n\tPferd\r\n\t\t{horse}\r\n\t<b>Blüte</b>\r\n"


def choose_list(page, text):
    page.get_by_label("Keyword list").set_input_files(payload("list.txt", text, "text/plain"))
    page.get_by_role("button", name="Import").click()


@causing(400)
def test_an_owner_imports_a_list_and_chooses_what_is_guessed(page, library):
    photo, toast = add(library, tags=["cat"]).id, page.locator("#toast")
    page.goto("/tags")
    choose_list(page, b"a\n\tb\n  c\n")
    expect(toast).to_contain_text("list.txt: line 3: tabs and spaces are mixed")
    choose_list(page, LIST.encode("utf-16"))
    expect(toast).to_contain_text("Imported 3 keywords.")
    expect(page.locator("#called li")).to_have_text(["Pferd for horse"])
    page.get_by_label("Guess only the words of this list").check()
    expect(toast).to_contain_text("Saved.")

    page.get_by_label("Word never to guess").fill("<i>sky</i>")
    page.get_by_role("button", name="Rule out").click()
    expect(page.locator("#ruled-out li")).to_have_text(["<i>sky</i>"])
    page.get_by_label("Built-in word", exact=True).fill("cat")
    page.get_by_label("Your name", exact=True).fill("Katze")
    page.get_by_role("button", name="Call it so").click()
    expect(page.locator("#called li")).to_have_text(["Katze for cat", "Pferd for horse"])
    expect(page.locator("#frequent li > a:first-child")).to_have_text(["Katze"])
    assert typed_tags(page, photo) == {"Katze"}
    assert_accessible(page)

    page.reload()
    expect(page.get_by_label("Guess only the words of this list")).to_be_checked()
    page.get_by_label("Guess <i>sky</i> again").click()
    expect(page.locator("#ruled-out li")).to_have_count(0)
    page.get_by_label("Stop calling it Katze").click()
    expect(page.locator("#called li")).to_have_count(1)
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Forget").click()
    expect(page.locator("#listed li, #called li")).to_have_count(0)
