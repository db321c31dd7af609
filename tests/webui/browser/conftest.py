"""A real Chromium on the real server. A test fails if the console shows an error."""

import re
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from indexer.pipeline.background import working
from tests.needs import require
from tests.webui.browser.looking import DESKTOP, NO_ANSWER
from tests.webui.clients import serving

# Generous, since a test may wait for a model to train on a busy machine.
PATIENCE_MILLISECONDS = 60_000


# Playwright runs an event loop in this thread, which must end before other tests start.
@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        own = playwright.chromium.executable_path
        found = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        found = found or (Path(own).exists() and own)
        expect.set_options(timeout=PATIENCE_MILLISECONDS)
        yield playwright.chromium.launch(executable_path=require(found, "Chromium"))


@pytest.fixture
def settings(settings, request):
    on_servers = getattr(request, "param", None) == "servers"
    return request.getfixturevalue("site_settings") if on_servers else settings


@pytest.fixture
def workers():
    """Without them, a test is quicker, and decides when the work is done."""
    return True


@pytest.fixture
def address(library, workers, request):
    """On the servers, no thread of this process takes up work: only Celery can tag a photo."""
    library.models.choose_encoder()
    with ExitStack() as stack:
        if library.settings.broker_url:
            request.getfixturevalue("celery_worker")
        elif workers:
            stack.enter_context(working(library))
        yield stack.enter_context(serving(library))


@pytest.fixture
def device():
    return DESKTOP


@pytest.fixture
def page(browser, address, device, request):
    """Chromium logs each refused request. A test that causes some has a `statuses` attribute."""
    intended = getattr(request.function, "statuses", ())
    errors = []

    def note(message):
        status = re.search(r"responded with a status of (\d+)|net::ERR_", message.text)
        if message.type == "error" and not (status and int(status[1] or NO_ANSWER) in intended):
            errors.append(f"{message.text} ({message.location['url']})")

    with browser.new_context(base_url=address, **device) as context:
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        page = context.new_page()
        page.on("console", note)
        page.on("pageerror", errors.append)
        yield page
    assert errors == []
