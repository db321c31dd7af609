"""The command `tagrank search`."""

import json
from typing import TYPE_CHECKING

import click

from indexer.errors import Refused
from tagrank._cli.common import one_line, open_library

if TYPE_CHECKING:
    from indexer.access.records import Hit, Results, Sort


# A query may begin with a minus sign, as in "-dog".
@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@click.option("--all", "possible", is_flag=True, help="Add the possible matches.")
@click.option("--sort", type=click.Choice(["relevance", "confidence", "date"]), default="relevance")
@click.option(
    "--limit", type=click.IntRange(0), default=50, metavar="N", help="50, or 0 for no limit."
)
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each photo.")
def search(words: tuple[str, ...], possible: bool, sort: "Sort", limit: int, as_json: bool) -> None:
    """Find photos by their tags, by what their files say, or by a description."""
    from indexer.access.searching import Searcher
    from indexer.query import QueryError

    if mistyped := [word for word in words if word.startswith("--")]:
        raise click.NoSuchOption(mistyped[0])
    query = " ".join(words)
    with open_library() as library:
        pages = Searcher(library, None).search_all(query, possible=possible, sort=sort, limit=limit)
        try:
            for number, results in enumerate(pages):
                if number == 0:
                    _comment(results, limit, possible)
                if hits := results.hits:
                    places = (library.files.address(hit.photo.path) for hit in hits)
                    click.echo("\n".join(map(_as_json if as_json else _as_text, hits, places)))
                for photo in (hit.photo for hit in results.hits if hit.photo.damage):
                    place = one_line(library.files.address(photo.path))
                    click.echo(f"{place} is damaged: {photo.damage}", err=True)
        except QueryError as error:
            if error.position is None:
                raise
            raise Refused(f"{error}\n  {one_line(query)}\n  {' ' * error.position}^") from error


def _comment(results: "Results", limit: int, possible: bool) -> None:
    remarks = [f"“{phrase}” is not a tag, so it is read as text." for phrase in results.free_text]
    if results.did_you_mean:
        remarks.append(f"Did you mean: {results.did_you_mean}")
    if not results.total:
        remarks.append("No photos found." + ("" if possible else " --all adds possible matches."))
    elif 0 < limit < results.total:
        remarks.append(f"The first {limit:,} of {results.total:,} photos:")
    for remark in remarks:
        click.echo(one_line(remark), err=True)


def _as_text(hit: "Hit", place: str) -> str:
    name = f"item {hit.photo.item}" if hit.photo.item else place
    return f"{hit.score:8.2f} {hit.confidence:5.0%}  {one_line(name)}"


def _as_json(hit: "Hit", place: str) -> str:
    photo = hit.photo
    return json.dumps(
        {
            "id": photo.id,
            "path": place,
            "score": hit.score,
            "confidence": hit.confidence,
            "owner": photo.owner,
            "taken": photo.taken.isoformat() if photo.taken else None,
            "damage": photo.damage,
            "item": photo.item,
        }
    )
