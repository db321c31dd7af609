"""Names and tags on their way to a terminal."""


def one_line(text: object) -> str:
    """A name or a tag that cannot steer the terminal."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in str(text))


def lines(text: object) -> str:
    """The same for a message of several lines."""
    return "\n".join(map(one_line, str(text).split("\n")))
