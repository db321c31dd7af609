"""What a view works with: the site, and the library as the current user may see it."""

from dataclasses import dataclass

from flask import current_app, g

from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from indexer.access.monitoring import Monitor
from indexer.access.reviewing import Reviewer
from indexer.access.searching import Searcher
from indexer.access.uploading import Uploader
from indexer.accounts import Accounts, User
from indexer.library import Library
from webui.settings import WebSettings


@dataclass(frozen=True)
class Site:
    library: Library
    settings: WebSettings
    # Whether other machines can connect. If so, nobody is ever the operator.
    exposed: bool
    # Lets whoever can read the server's log make the first account.
    setup_code: str | None


def site() -> Site:
    return current_app.extensions["tagrank"]


def user() -> User | None:
    """None for the operator of a library without accounts.

    Raises in a view that admits strangers, rather than take one for the operator.
    """
    return g.user


def viewer() -> str | None:
    current = user()
    return current.name if current else None


def accounts() -> Accounts:
    return Accounts(site().library)


def browser() -> Browser:
    return Browser(site().library, viewer())


def editor() -> Editor:
    return Editor(site().library, viewer())


def monitor() -> Monitor:
    return Monitor(site().library, viewer())


def reviewer() -> Reviewer:
    return Reviewer(site().library, viewer())


def searcher() -> Searcher:
    return Searcher(site().library, viewer())


def uploader() -> Uploader:
    return Uploader(site().library, viewer())
