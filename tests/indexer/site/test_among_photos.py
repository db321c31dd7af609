"""A site's items meet the parts that were made for folders and uploads."""

from click.testing import CliRunner

from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from indexer.catalog import files
from tagrank._cli import main
from tests.conftest import environment
from tests.scenes import add, id_of, save


def test_emptying_the_trash_erases_an_item_whose_original_the_site_keeps(site):
    site.put("1")
    site.work()
    editor = Editor(site.library, "ann")
    editor.trash([id_of(site.library, "dog0.jpg")])
    assert editor.empty_trash() == 1
    assert Browser(site.library, "ann").trash() == []
    assert not list(site.library.settings.library.glob("thumbnails/**/*.jpg"))
    assert site.changes()[0] == [("1", 1, "deleted")]


def test_an_item_is_no_witness_that_a_worker_sees_the_folders(site, tmp_path):
    site.put("1")
    add(site.library, save(tmp_path / "photos" / "cat.jpg"))
    with site.library.catalog.reading() as connection:
        newest = files.newest(connection, 5, uploaded=False)
        oldest = files.oldest_in_folders(connection, 5)
    assert [each.name for each in newest + oldest] == ["cat.jpg", "cat.jpg"]


def test_an_export_of_sidecars_names_the_item_that_it_cannot_reach(site, tmp_path):
    site.put("a7")
    site.work()
    for options in (["--format=xmp"], [f"--copy-to={tmp_path / 'copies'}"]):
        done = CliRunner().invoke(
            main, ["export", *options], env=environment(site.library.settings)
        )
        assert f"item a7: a site keeps it, at {site.files.url}/photos/dog0.jpg" in done.stderr


def test_text_in_place_of_a_file_is_refused_with_the_name_of_its_own_field(site):
    answer = site.call(
        "PUT",
        "items/1",
        data={"owner": "ann", "photo": "dog.jpg"},
        content_type="multipart/form-data",
    )
    assert (answer.status_code, "write photo=@FILE" in answer.text) == (400, True)
