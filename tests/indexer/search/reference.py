"""What docs/search.md promises, by brute force and in exact fractions."""

from collections import Counter
from dataclasses import replace
from fractions import Fraction

from indexer.query.tree import (
    And,
    Batch,
    Fallback,
    Not,
    Or,
    Owner,
    Photos,
    Tag,
    Taken,
    Untagged,
    wanted_tags,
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
        case Not(part):
            return not matches(part, photo, possible=False)
        case And(parts):
            return all(matches(part, photo, possible) for part in parts)
        case Or(parts):
            return any(matches(part, photo, possible) for part in parts)


def shown(tag):
    return tag.source == "owner" or tag.confidence >= 0.7


def measure(query, photo, possible):
    """(score, confidence), or None for a part that only filters."""
    tags = photo.ranking.tags
    match query:
        case Tag() | Photos() if not matches(query, photo, possible):
            return -256, 0
        case Tag(key):
            rank = [tag.key for tag in tags].index(key) + 1
            return -rank + Fraction(1, len(tags)), round(tags[rank - 1].confidence, 4)
        case Photos(confidences):
            return 0, round(confidences[photo.id], 4)
        case Fallback(first) if matches(first, photo, possible):
            return measure(first, photo, possible)
        case Fallback(first, photos):
            return -256 * len(list(wanted_tags(first))), measure(photos, photo, possible)[1]
        case And(parts) | Or(parts):
            if measures := [each for part in parts if (each := measure(part, photo, possible))]:
                scores, confidences = zip(*measures, strict=True)
                if isinstance(query, And):
                    return sum(scores), min(confidences)
                return max(scores), max(confidences)
    return None


def as_seen_by(viewer, photo):
    """To another owner, a private tag is a place in the list that nothing matches or counts."""
    hidden = () if viewer in (None, photo.owner) else photo.private
    tags = [
        RankedTag("", 0.0, "visual") if tag.key in hidden else tag for tag in photo.ranking.tags
    ]
    return replace(photo, ranking=replace(photo.ranking, tags=tags))


def results(photos, request):
    seen = [as_seen_by(request.viewer, photo) for photo in photos]
    return [
        photo
        for photo in sorted(seen, key=lambda photo: photo.id)
        if request.viewer in (None, photo.owner) or photo.shared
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
