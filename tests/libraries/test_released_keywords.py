"""What was said in the first format holds under the rules of the second."""

import pytest

from indexer.access.editing import Editor
from indexer.library import Library
from indexer.operations.exporting import export
from indexer.pipeline.waiting import finish_work
from indexer.reading.records import Keyword
from tagger.words.normal_forms import normal_form
from tests.indexer.reading.files import put, said
from tests.libraries.released import first_format
from tests.libraries.test_rereading import lay
from tests.libraries.test_upgrade import DOG
from tests.libraries.test_upgrade import settings as settings
from tests.scenes import save, sidecar, typed


def renamed(settings, keywords, renamings, file=None):
    """Each keyword is its name, and then its parents."""
    with first_format(settings) as (connection, tables):
        sources, corrections = tables["sources"], tables["corrections"]
        if file:
            lay(connection, tables, "dog0.jpg", file)
        connection.execute(sources.update().filter_by(photo_id=DOG).values(keywords=keywords))
        connection.execute(corrections.delete().filter_by(photo_id=DOG))
        for names, verdict in (renamings, "dropped"), (renamings.values(), "added"):
            for name in names:
                said = {"photo_id": DOG, "key": normal_form(name), "name": name, "verdict": verdict}
                connection.execute(corrections.insert().values(said))


def test_the_parents_of_a_renamed_keyword_stay(settings):
    renamed(settings, [["Blumen", "Natur", "Pflanzen"]], {"Blumen": "Blüte"})
    with Library(settings) as library:
        Editor(library, None).tag([DOG], add=["Oma"])
        assert typed(library, DOG) == ["Blüte", "Natur", "Oma", "Pflanzen"]
        [keywords] = [each.keywords for each in export(library) if each.tagged.photo.id == DOG]
        assert Keyword("Pflanzen", ("Natur",)) in keywords


def test_they_stay_where_the_file_repeats_them_as_lightroom_does(settings, tmp_path):
    file = save(tmp_path / "dog0.jpg")
    lists = {
        "lr:hierarchicalSubject": ["Animals|Dogs|Rex"],
        "dc:subject": ["Animals", "Dogs", "Rex"],
    }
    put(sidecar(file), said(lists))
    renamed(settings, [["Rex", "Animals", "Dogs"], ["Animals"], ["Dogs"]], {"Rex": "Rocky"}, file)
    with Library(settings) as library:
        finish_work(library)
        assert typed(library, DOG) == ["Animals", "Dogs", "Rocky"]


@pytest.mark.parametrize(
    ("keywords", "renamings", "above"),
    [
        ([["Rex", "Animals", "Dogs"]], {"Animals": "Tiere", "Rex": "Rocky"}, "Tiere"),
        ([["Rex", "Dogs"], ["Dogs", "Animals"]], {"Rex": "Rocky"}, "Animals"),
    ],
)
def test_no_parent_comes_back_and_none_is_lost(settings, keywords, renamings, above):
    renamed(settings, keywords, renamings)
    with Library(settings) as library:
        Editor(library, None).tag([DOG], add=["Oma"])
        assert set(typed(library, DOG)) == {above, "Dogs", "Oma", "Rocky"}
