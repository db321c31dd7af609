"""A photo as the server holds it."""

from base64 import b64encode
from collections.abc import Iterable, Sequence, Set
from functools import lru_cache
from hashlib import blake2b

from indexer.search.elastic import Json
from indexer.search.folding import fold
from indexer.search.interface import Change, Document, Removal
from indexer.search.ordering import confidence_steps
from tagger.ranking import MAX_TAGS, RankedTag, Ranking

# Raise this when the fields, the order script or the folding of names change.
FORMAT = 3
# Scores cannot be negative, so a tag at rank τ is stored as OFFSET − τ.
OFFSET = MAX_TAGS + 1
# Sorts before any character of a tag.
LABEL_SEPARATOR = "\t"
# A rank feature has to be above zero.
_LEAST_PROBABILITY = 1e-4


def source(change: Change) -> Json:
    # The server forgets a deleted document's version after a minute. A tombstone keeps it.
    if isinstance(change, Removal):
        return {"id": change.id, "removed": True}
    ranking, taken = change.ranking, change.taken
    ranked = ranked_fields(ranking)
    confident = [tag.key for tag in ranking.tags if tag.confident]
    packed = _pack(ranking.tags, change.private)
    last_confident = OFFSET - ranked["ranks"][feature(confident[-1])] if confident else 0
    return {
        "id": change.id,
        "removed": False,
        "owner": change.owner,
        "owner_folded": fold(change.owner),
        "shared": change.shared and not change.missing,
        "missing": change.missing,
        "rating": change.rating,
        "batch": change.batch,
        "taken": taken and taken.replace(tzinfo=None).isoformat(timespec="seconds"),
        "year": taken and taken.year,
        "untagged": change.untagged,
        **ranked,
        "private": sorted(change.private),
        "labels": [label(key) for key in confident if key not in change.private],
        "private_labels": [label(key) for key in confident if key in change.private],
        "terms": sorted(change.terms),
        "private_terms": sorted(change.private_terms),
        "packed_terms": b64encode(_pack_terms(change)).decode(),
        "packed": b64encode(packed).decode(),
        # The start of the list, which is all that a default search has to read.
        "packed_confident": b64encode(packed[: 8 * last_confident]).decode(),
    }


def ranked_fields(ranking: Ranking) -> Json:
    ranks = _ranks([tag.key for tag in ranking.tags])
    confident = [tag.key for tag in ranking.tags if tag.confident]
    return {
        "n": len(ranking.tags),
        "ranks": ranks,
        "confident": {name: ranks[name] for name in map(feature, confident)},
        "afsvm": {
            feature(key): max(_LEAST_PROBABILITY, round(float(probability), 4))
            for key, probability in ranking.afsvm.items()
        },
        "refined": _ranks(ranking.refined),
        "personal": _ranks(ranking.personal),
    }


@lru_cache(maxsize=1 << 16)
def feature(key: str) -> str:
    """A tag as the name of a rank feature, where a dot would start a subfield."""
    return key.replace("%", "%25").replace(".", "%2E")


@lru_cache(maxsize=1 << 16)
def label(key: str) -> str:
    """A tag as it is counted: folded first, so that the server can match a prefix and sort."""
    return fold(key) + LABEL_SEPARATOR + key


@lru_cache(maxsize=1 << 16)
def digest(key: str) -> bytes:
    return blake2b(key.encode(), digest_size=6).digest()


def _ranks(keys: Sequence[str]) -> dict[str, int]:
    return dict(zip(map(feature, keys), range(OFFSET - 1, 0, -1), strict=False))


def _pack_terms(document: Document) -> bytes:
    """For order.painless: each term's digest and a byte that is 1 if it is private, in order."""
    kinds = ((document.terms, b"\0"), (document.private_terms, b"\1"))
    return b"".join(sorted(digest(term) + private for terms, private in kinds for term in terms))


def _pack(tags: Iterable[RankedTag], private: Set[str]) -> bytes:
    """The list for order.painless, since a script cannot read rank features.

    Each tag takes eight bytes: its digest, a bit if it is private, 14 bits of confidence, and a bit
    if it is confident.
    """

    def bits(tag: RankedTag) -> int:
        return (tag.key in private) << 15 | confidence_steps(tag.confidence) << 1 | tag.confident

    return b"".join([digest(tag.key) + bits(tag).to_bytes(2) for tag in tags])
