"""Errors whose message can be shown to the person who caused them."""


class TagrankError(Exception):
    """Something went wrong that a person can act on."""


class NotFound(TagrankError):
    """It does not exist, or the viewer may not know that it does."""


class Forbidden(TagrankError):
    """The viewer may see it, but only its owner may change it."""


class Refused(TagrankError):
    """The input is malformed, or past a limit."""


class Unavailable(TagrankError):
    """A server or the disk is failing. The same request may succeed later."""


class Busy(Unavailable):
    """Its turn did not come in time, so it was not carried out."""
