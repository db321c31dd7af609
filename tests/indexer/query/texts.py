"""A small library's look-ups, and text that is nearly a query."""

from hypothesis import strategies as st

from tagger.words.normal_forms import normal_form


class Lookups:
    """Of a library whose photos have tags, and say nothing else."""

    def __init__(self, keys):
        self.keys = set(keys)

    def tag_keys(self, names):
        return {name: list({normal_form(name)} & self.keys) for name in names}

    def longer_tags(self, words):
        return {word: [] for word in words}

    def tag_names(self, keys):
        return {key: key for key in keys}

    def counts(self, queries):
        return [0] * len(queries)

    def text_matches(self, phrase, possible):
        return {len(phrase): 0.9, 50: 0.6}

    def shown_together(self, keys):
        return {60: 0.75} if "sky" in keys else {}

    def similar_photos(self, photo, possible):
        return {photo + 1: 0.8}


_terms = st.sampled_from(
    [
        *"dog Dogs cat hot sky * 猫 -5° -dog sunset owner:ann batch:1 similar:7".split(),
        *"is:untagged taken:2019 taken:..1969 taken:9999.. taken:0001-01..2019-02".split(),
        *"or and not at 2019 title:sky rating:3.. is:missing tag:dog".split(),
        '"st. ives"',
    ]
)
_syntax = st.sampled_from(
    [*'( ) " “ ” „ - \\ : .. OR AND NOT x: owner: taken: is: similar:'.split(), " "]
)
_well_formed = st.recursive(
    _terms,
    lambda inner: (
        st.builds("{} {}".format, inner, inner)
        | st.builds("{} OR {}".format, inner, inner)
        | st.builds("{}({})".format, st.sampled_from(["", "-"]), inner)
    ),
    max_leaves=8,
)
_jumbled = st.builds(
    str.join,
    st.sampled_from(["", " "]),
    st.lists(_well_formed | _syntax | st.text(st.characters(), max_size=3), max_size=8),
)
queries_as_typed = _well_formed | _jumbled
