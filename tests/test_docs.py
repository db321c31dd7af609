"""The docs name every command, option and setting, and their links lead somewhere."""

import re
from dataclasses import fields
from pathlib import Path

import click
import pytest

from indexer.settings import Settings, variable
from tagrank._cli import main
from webui.settings import WebSettings

ROOT = Path(__file__).parents[1]
PAGES = {
    path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}


def commands(group, name):
    context = click.Context(group)
    for each in group.list_commands(context):
        command = group.get_command(context, each)
        if isinstance(command, click.Group):
            yield from commands(command, f"{name} {each}")
        else:
            yield pytest.param(f"{name} {each}", command, id=each)


@pytest.mark.parametrize(("name", "command"), list(commands(main, "tagrank")))
def test_a_command_is_documented_with_its_options(name, command):
    text = "".join(page for page in PAGES.values() if name in page)
    options = [each.opts[0] for each in command.params if isinstance(each, click.Option)]
    assert [each for each in [name, *options] if each not in text] == []


def test_the_settings_page_lists_exactly_the_settings():
    known = {variable(each.name) for kind in (Settings, WebSettings) for each in fields(kind)}
    listed = set(re.findall(r"TAGRANK_\w+", PAGES[ROOT / "docs/settings.md"]))
    assert listed == known | {"TAGRANK_LOG_FORMAT", "TAGRANK_LOG_LEVEL"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!\w+://)([^)#]*)#?([^)]*)\)", PAGES[page]):
        linked = (page.parent / target).resolve() if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in slugs, f"{target}#{anchor}"
