import pytest

from indexer.accounts import Accounts
from tests.webui.samples import PASSWORD
from webui.app import create_app


@pytest.fixture
def app(library):
    library.models.choose_encoder()
    app = create_app(library)
    app.testing = True
    return app


@pytest.fixture
def client(app):
    """The operator while the library has no accounts, and nobody once it has."""
    return app.test_client()


@pytest.fixture
def users(library):
    """Ana is the administrator."""
    for name in ("ana", "ben"):
        Accounts(library).add(name, PASSWORD)
