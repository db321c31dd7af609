"""What was said in the first format holds under the rules of the second."""

from indexer.access.editing import Editor
from indexer.library import Library
from indexer.operations.exporting import export
from indexer.reading.records import Keyword
from tests.libraries.released import first_format
from tests.libraries.test_upgrade import DOG
from tests.libraries.test_upgrade import settings as settings
from tests.scenes import typed


def test_the_parents_of_a_renamed_keyword_stay(settings):
    with first_format(settings) as (connection, tables):
        sources, corrections = tables["sources"], tables["corrections"]
        tree = [["Blumen", "Natur", "Pflanzen"]]
        connection.execute(sources.update().filter_by(photo_id=DOG).values(keywords=tree))
        connection.execute(corrections.delete().filter_by(photo_id=DOG))
        for key, verdict in ("blumen", "dropped"), ("blüte", "added"):
            said = {"photo_id": DOG, "key": key, "name": key.title(), "verdict": verdict}
            connection.execute(corrections.insert().values(said))
    with Library(settings) as library:
        Editor(library, None).tag([DOG], add=["Oma"])
        assert typed(library, DOG) == ["Blüte", "Natur", "Oma", "Pflanzen"]
        [keywords] = [each.keywords for each in export(library) if each.tagged.photo.id == DOG]
        assert Keyword("Pflanzen", ("Natur",)) in keywords
