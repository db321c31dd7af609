from tagger.ranking import RankedTag, Ranking

LIST = Ranking(
    [
        RankedTag("dog", 0.95, "visual"),
        RankedTag("sea", 0.8, "visual"),
        RankedTag("daytime", 0.9, "visual", interest=0.1),
        RankedTag("cat", 0.1, "visual"),
    ],
    {"sea": 0.5},
    ["sea"],
    ["sea"],
)


def keys(ranking):
    return " ".join(tag.key for tag in ranking.tags)


def test_a_moved_tag_keeps_its_interest_and_so_its_place_among_the_others():
    assert keys(LIST.moved(RankedTag("cat", 0.85, "visual"))) == "dog cat sea daytime"
    assert keys(LIST.moved(RankedTag("daytime", 0.97, "visual"))) == "dog sea daytime cat"


def test_a_tag_that_is_ruled_out_leaves_the_list():
    assert keys(LIST.moved(RankedTag("sea", 0.0, "visual"))) == "dog daytime cat"


def test_what_an_owner_says_of_a_word_holds_for_its_twin():
    assert keys(LIST.corrected(["ocean", "rex"], set())) == "ocean rex dog daytime cat"
    removed = LIST.corrected([], {"ocean"})
    assert keys(removed) == "dog daytime cat"
    assert not any([removed.afsvm, removed.refined, removed.personal])


def test_a_typed_tag_is_not_moved():
    typed = LIST.corrected(["ocean"], set())
    assert typed.moved(RankedTag("sea", 0.1, "visual")) == typed
