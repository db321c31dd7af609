"""An evaluation's findings as files: JSON, plots, and a page that needs no other file."""

import json
from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import asdict

from jinja2 import Environment, PackageLoader, StrictUndefined

from tagger.evaluation.findings import Findings, show
from tagger.evaluation.plots import draw
from tagger.evaluation.sections import SECTIONS

PAGE, DATA = "report.html", "results.json"
FORMAT = 1


def render(
    subject: str, found: Mapping[str, Findings], thumbnail: Callable[[int], bytes | None]
) -> dict[str, bytes]:
    """The files by name. `found` is by section, and `thumbnail` gives a photo's JPEG by its id."""
    plots = {plot.name: draw(plot) for findings in found.values() for plot in findings.plots}
    sections = {name: {"title": SECTIONS[name].title, **asdict(f)} for name, f in found.items()}
    templates = Environment(
        loader=PackageLoader(__package__, ""), autoescape=True, undefined=StrictUndefined
    )
    templates.filters |= {"show": show, "base64": lambda image: b64encode(image).decode()}
    page = templates.get_template(PAGE).render(
        subject=subject, sections=sections, plots=plots, thumbnail=thumbnail
    )
    data = json.dumps({"format": FORMAT, "subject": subject, "sections": sections}, allow_nan=False)
    return {
        PAGE: page.encode(errors="replace"),  # A file's name may be no valid Unicode.
        DATA: data.encode(),
        **{f"{name}.png": image for name, image in plots.items()},
    }
