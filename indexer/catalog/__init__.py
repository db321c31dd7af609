"""The only truth: photos, what people said about them, their features, and the work owed.

All of its SQL is in this package. Other code gets a `Connection` from a `Catalog`, only hands it to
the functions here, and gets plain records back. A `viewer` of None is the operator.
"""

from sqlalchemy import Connection

__all__ = ["Connection"]
