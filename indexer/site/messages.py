"""What a site may say, whether by HTTP, by Celery or in a manifest."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any
from uuid import UUID

from marshmallow import Schema, ValidationError, fields, pre_load, validate

from indexer.catalog.words import REFERENCE_PREFIX
from indexer.errors import Refused
from indexer.names import MAX_TAGS_A_PHOTO, name_key, owner_name, tag_names
from indexer.reading.records import Keyword, Precision, sign

# Elasticsearch's limit for an `_id`.
MAX_ID_BYTES = 512
MAX_VERSION = 2**63 - 2
_MAX_TEXT = 4096


@dataclass(frozen=True)
class Put:
    id: str
    owner: str
    # None if the bytes come along.
    source: str | None = None
    tags: tuple[Keyword, ...] = ()
    rejected: Mapping[str, str] = field(default_factory=dict)  # {key: name}
    title: str | None = None
    taken: datetime | None = None
    shared: bool = False
    group: str | None = None
    version: int | None = None
    # Only a manifest can give a mere year or month.
    precision: Precision | None = None

    @property
    def signature(self) -> str:
        said = self.tags, self.rejected, self.title, self.taken, self.shared, self.group
        return sign((self.source, *said, self.precision))


def item_id(text: str) -> str:
    if not (text.isprintable() and 0 < len(text.encode()) <= MAX_ID_BYTES):
        raise Refused(f"An id has 1 to {MAX_ID_BYTES} bytes of printable text.")
    return text


def site_owner(text: str) -> str:
    if name_key(name := owner_name(text)).startswith(REFERENCE_PREFIX):
        raise Refused(f"An owner's name cannot begin with {REFERENCE_PREFIX!r}.")
    return name


class _Text(fields.String):
    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> str:
        text = super()._deserialize(value, *args, **kwargs)
        if len(text) > _MAX_TEXT or any(c == "\0" or "\ud800" <= c <= "\udfff" for c in text):
            raise ValidationError(
                f"Must be text of {_MAX_TEXT:,} characters at most, without nulls."
            )
        return text


class _Name(_Text):
    """Sites number their photos and users, or give them UUIDs."""

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> str:
        numbered = type(value) is int or isinstance(value, UUID)
        return super()._deserialize(str(value) if numbered else value, *args, **kwargs)


class _Taken(fields.String):
    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            text = value.isoformat() if isinstance(value, date) else value
            return datetime.fromisoformat(text).replace(tzinfo=None)
        except (TypeError, ValueError):
            raise ValidationError("Not a date such as 2024-05-17T14:30:00.") from None


class _Version(fields.Integer):
    def __init__(self) -> None:
        about = {"description": "A write with a lower one than the item's changes nothing."}
        super().__init__(validate=validate.Range(0, MAX_VERSION), metadata=about)

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> int:
        # Cutting off a time's fraction would put two writes at one version.
        if isinstance(value, float) and not value.is_integer():
            raise ValidationError("Not a whole number.")
        return super()._deserialize(value, *args, **kwargs)


def _tags() -> fields.List[str]:
    return fields.List(_Text(), validate=validate.Length(max=MAX_TAGS_A_PHOTO))


class _Message(Schema):
    @pre_load
    def leave_out_nulls(self, data: Any, **_: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {name: value for name, value in data.items() if value is not None}


class OwnerFields(_Message):
    owner = _Name(required=True)


class VersionFields(_Message):
    version = _Version()


class ItemFields(OwnerFields, VersionFields):
    source = _Text(metadata={"description": "An address under TAGRANK_SOURCES."})
    tags = _tags()
    rejected = _tags()
    title = _Text()
    taken = _Taken(metadata={"description": "ISO 8601. A zone is ignored."})
    shared = fields.Boolean()
    group = _Name(metadata={"description": "Undated items of one group form a batch."})


class DeleteTask(VersionFields):
    id = _Name(required=True)


class PutTask(ItemFields, DeleteTask):
    pass


def load(schema: Schema, data: Any) -> dict[str, Any]:
    try:
        return schema.load(data)
    except ValidationError as error:
        problems = error.normalized_messages().items()
        raise Refused(" ".join(f"{name}: {_first(each)}" for name, each in problems)) from None


def to_put(id: str, owner: str, **given: Any) -> Put:
    """From fields that ItemFields has loaded."""
    tags = tuple(map(Keyword, tag_names(given.pop("tags", ())).values()))
    rejected = tag_names(given.pop("rejected", ()))
    return Put(item_id(id), site_owner(owner), tags=tags, rejected=rejected, **given)


def _first(problems: Any) -> str:
    return _first(next(iter(problems.values()))) if isinstance(problems, dict) else problems[0]
