"""A photo's size, date and keywords."""

from PIL import Image

from indexer.reading.records import Candidate, Description, UnreadableFile


def describe(candidate: Candidate) -> Description:
    keywords = candidate.listing.keywords if candidate.listing else ()
    try:
        with Image.open(candidate.path) as image:
            return Description(*image.size, Image.MIME[image.format or ""], None, keywords)
    except OSError as error:
        raise UnreadableFile(str(error)) from error
