"""What docs/search.md promises, by brute force and in exact fractions."""

from collections import Counter
from dataclasses import replace
from fractions import Fraction

from indexer.query.tree import (
    And,
    Batch,
    Fallback,
    Missing,
    Not,
    Or,
    Owner,
    Photos,
    Rating,
    Tag,
    Taken,
    Untagged,
    Written,
    is_graded,
    wants_missing,
)
from tagger.ranking import RankedTag


def matches(query, photo, possible):
    match query:
        case Tag(key):
            return any(tag.key == key and (possible or shown(tag)) for tag in photo.ranking.tags)
        case Photos(confidences):
            return photo.id in confidences
        case Fallback(tags, photos):
            return matches(tags, photo, possible) or matches(photos, photo, possible)
        case Owner(name):
            return photo.owner.lower() == name.lower()
        case Batch(batch):
            return photo.batch == batch
        case Taken(start, end):
            taken = photo.taken
            return bool(taken) and (not start or start <= taken) and (not end or taken < end)
        case Untagged():
            return not any(tag.source == "owner" for tag in photo.ranking.tags)
        case Written(terms):
            return {*photo.terms, *photo.private_terms}.issuperset(terms)
        case Rating(least, most):
            return least <= photo.rating <= most
        case Missing():
            return photo.missing
        case Not(part):
            return not matches(part, photo, possible=False)
        case And(parts):
            return all(matches(part, photo, possible) for part in parts)
        case Or(parts):
            return any(matches(part, photo, possible) for part in parts)


def shown(tag):
    return tag.source == "owner" or tag.confidence >= 0.7


def measure(query, photo, possible, alternative=False):
    """(score, confidence), or None for a part that only filters."""
    tags = photo.ranking.tags
    match query:
        case Written() if alternative:
            return -256, int(matches(query, photo, possible))
        case Tag() | Photos() if not matches(query, photo, possible):
            return -256, 0
        case Tag(key):
            rank = [tag.key for tag in tags].index(key) + 1
            return -rank + Fraction(1, len(tags)), round(tags[rank - 1].confidence, 4)
        case Photos(confidences):
            return 0, round(confidences[photo.id], 4)
        case Fallback(first) if matches(first, photo, possible):
            return measure(first, photo, possible, alternative=True)
        case Fallback(first, photos):
            return -256 * needed(first), measure(photos, photo, possible)[1]
        case And(parts) | Or(parts):
            alternative = alternative or (isinstance(query, Or) and is_graded(query))
            every = (measure(part, photo, possible, alternative) for part in parts)
            if measures := list(filter(None, every)):
                scores, confidences = zip(*measures, strict=True)
                if isinstance(query, And):
                    return sum(scores), min(confidences)
                return max(scores), max(confidences)
    return None


def needed(query):
    """How many terms a match of it may take."""
    if isinstance(query, And | Or):
        return (sum if isinstance(query, And) else max)(map(needed, query.parts))
    return 1


def as_seen_by(viewer, photo):
    """To another owner, a private tag is a place in the list that nothing matches or counts."""
    if viewer in (None, photo.owner):
        return photo
    tags = [
        RankedTag("", 0.0, "visual") if tag.key in photo.private else tag
        for tag in photo.ranking.tags
    ]
    return replace(photo, ranking=replace(photo.ranking, tags=tags), private_terms=frozenset())


def results(photos, request):
    seen = [as_seen_by(request.viewer, photo) for photo in photos]
    return [
        photo
        for photo in sorted(seen, key=lambda photo: photo.id)
        if request.viewer in (None, photo.owner) or (photo.shared and not photo.missing)
        if not photo.missing or wants_missing(request.query)
        if matches(request.query, photo, request.possible)
    ]


def hits(photos, request):
    """Every (id, score, confidence), in order."""
    rows = []
    for photo in results(photos, request):
        score, confidence = measure(request.query, photo, request.possible) or (0, 1)
        keys = {
            "relevance": (score, confidence),
            "confidence": (confidence, score),
            "date": (bool(photo.taken), photo.taken),
        }
        rows.append((keys[request.sort], (photo.id, float(score), confidence)))
    return [hit for _, hit in sorted(rows, key=lambda row: row[0], reverse=True)]


def tag_counts(photos):
    return Counter(tag.key for photo in photos for tag in photo.ranking.tags if shown(tag))


def year_counts(photos):
    return sorted(Counter(photo.taken.year for photo in photos if photo.taken).items())[::-1]
