"""The index's fields, which docs/elasticsearch.md describes."""

from elasticsearch import dsl

_RANKED = {
    "n": dsl.Short(),
    "ranks": dsl.RankFeatures(),
    "confident": dsl.RankFeatures(),
    "afsvm": dsl.RankFeatures(),
    "refined": dsl.RankFeatures(),
    "personal": dsl.RankFeatures(),
}
_FIELDS = {
    "id": dsl.Long(),
    "removed": dsl.Boolean(),
    "owner": dsl.Keyword(),
    "shared": dsl.Boolean(),
    "batch": dsl.Long(),
    "taken": dsl.Date(format="strict_date_hour_minute_second"),
    "year": dsl.Short(),
    "untagged": dsl.Boolean(),
    "missing": dsl.Boolean(),
    "rating": dsl.Byte(),
    **_RANKED,
    "owner_folded": dsl.Keyword(doc_values=False),
    "private": dsl.Keyword(doc_values=False),
    "labels": dsl.Keyword(),
    "private_labels": dsl.Keyword(),
    "terms": dsl.Keyword(doc_values=False),
    "private_terms": dsl.Keyword(doc_values=False),
    "packed_terms": dsl.Binary(doc_values=True),
    "packed": dsl.Binary(doc_values=True),
    "packed_confident": dsl.Binary(doc_values=True),
}

RANKED_FIELDS = {name: field.to_dict() for name, field in _RANKED.items()}
MAPPING = {"dynamic": "strict", "properties": {name: f.to_dict() for name, f in _FIELDS.items()}}
