import pytest

from indexer.access.searching import Searcher
from indexer.errors import Unavailable
from indexer.site import documents
from indexer.site.delivering import deliver
from indexer.site.receivers import backlogs, check, fill_sink
from indexer.site.sink import Sink
from tests.waiting import eventually


@pytest.fixture
def site(open_site, index):
    site = open_site(search_url=index.url, sink_index=index.name)
    yield site
    site.library.engine.drop()


def settle(site):
    site.work()
    fill_sink(site.library)


def test_our_object_is_replaced_whole_and_nothing_else_is_touched(site, index):
    index.create()
    index.put(1, title="Mine")
    site.put(1, tags=["Lisbon", "St. Jakob"])
    site.put(2, "cat", tags=["late"])
    site.put(3, "field")
    settle(site)
    assert index.get(1) == {"title": "Mine", "tagrank": site.get(1)["fields"]}
    assert (index.get(2), backlogs(site.library)["sink"].size) == (None, 2)

    site.put(1, tags=["Porto"])
    site.delete("items/3")
    index.put(2, title="Late")
    eventually(lambda: settle(site) or "tagrank" in index.get(2))
    assert "lisbon" not in str(index.get(1))
    assert index.search({"term": {"tagrank.tags": "porto"}}).keys() == {"1"}
    site.delete("items/1")
    settle(site)
    assert (index.get(1), index.get(3)) == ({"title": "Mine"}, None)
    assert backlogs(site.library)["sink"].size == 0


@pytest.mark.parametrize("overtaken_by", ["put", "delete"])
def test_a_late_write_never_wins(site, index, monkeypatch, overtaken_by):
    index.create()
    index.put(1, title="Mine")
    site.put(1, tags=["old"])
    site.work()
    report = documents.report

    def stall(*arguments, **options):
        monkeypatch.undo()
        stale = report(*arguments, **options)
        site.put(1, tags=["new"]) if overtaken_by == "put" else site.delete("items/1")
        settle(site)
        return stale

    monkeypatch.setattr(documents, "report", stall)
    assert not Sink(site.library).send(["1"]).done
    written = index.get(1).get("tagrank", {}).get("tags")
    assert written == (["new"] if overtaken_by == "put" else None)


def test_a_missing_index_is_not_made_and_a_new_one_is_filled_again(site, index):
    assert "does not exist" in dict(check(site.library))["sink"]
    site.put(1, tags=["Rex"])
    site.work()
    with pytest.raises(Unavailable, match="does not exist"):
        deliver(site.library.catalog, Sink(site.library))
    assert index.name in backlogs(site.library)["sink"].error
    for _ in range(2):
        index.create()
        index.put(1, title="Mine")
        fill_sink(site.library)
        assert index.get(1)["tagrank"]["tags"] == ["rex"]
        index.put(1, title="Indexed anew")
        fill_sink(site.library, again=True)
        assert index.get(1)["tagrank"]["tags"] == ["rex"]
        index.call("DELETE")


def test_a_clause_scores_as_our_own_index_does_and_keeps_private_words(site, index):
    def search(q, **options):
        answer = site.call("GET", "query", query_string={"q": q, **options}).json
        return index.search(answer["query"]), answer["exact"]

    index.create()
    site.teach("Rex")
    site.put("shared", take=7, shared=True)
    site.put("both", take=8, tags=["Rex", "St. Jakob", "street"])
    for id, *_ in site.changes()[0]:
        index.put(id, title="Any")
    index.put("no item", title="Any")
    settle(site)

    scores, exact = search("rex", owner="ann")
    assert (scores.keys(), exact) == ({"Rex1", "Rex2", "Rex3", "shared", "both"}, True)
    for id, score in scores.items():
        names = [tag["name"] for tag in site.get(id)["tags"]]
        assert score - 256 == pytest.approx(-names.index("Rex") - 1 + 1 / len(names), abs=1e-4)
    for stranger in ({}, {"owner": "bob"}):
        assert search("rex", **stranger)[0].keys() == scores.keys() - {"shared"}
    assert "rex" not in index.get("shared")["tagrank"]["tags"]
    assert "ann" not in str(index.get("shared"))

    for q in ('rex "St. Jakob"', "street -rex", "harbour OR field", "rex street"):
        ours = {hit.photo.item for hit in Searcher(site.library, "ann").search(q).hits}
        assert search(q, owner="ann")[0].keys() == ours != set()
    found, exact = search("Rex dawdling in the street", owner="ann")
    assert (found.keys(), exact) == (ours, False)
    assert search("unheard")[0] == {}
    assert len(search("")[0]) == 9
    assert site.call("GET", "query?q=rex+owner:ann").status_code == 400
