"""Two search engines behind one interface: an embedded one, and Elasticsearch."""

from pathlib import Path

from indexer.search.interface import SearchEngine


def open_engine(
    url: str | None,
    folder: Path,
    *,
    index: str = "tagrank",
    library: str | None = None,
    api_key: str | None = None,
    ca_certs: Path | None = None,
) -> SearchEngine:
    """The server at `url`, or else an index in `folder`. Touches neither until it is used."""
    # Each engine's imports are slow enough to keep off the other's path.
    if url:
        from indexer.search.elastic.engine import ElasticEngine

        return ElasticEngine(url, index, library=library, api_key=api_key, ca_certs=ca_certs)

    from indexer.search.embedded.engine import EmbeddedEngine

    return EmbeddedEngine(folder / index)
