"""Failures that a user can act on. The command line prints their message and no traceback."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class NewsweaveError(Exception):
    """The root of the tree."""


class InputError(NewsweaveError):
    """A whole file or argument cannot be used."""


class ExpiredError(InputError):
    """Retention has removed the updates that are asked for."""


class ConflictError(InputError):
    """What is asked for does not fit the store as it is now."""


class RecordError(NewsweaveError):
    """One record cannot be used. The message is the reason kept with the reject."""


class StoreError(NewsweaveError):
    """The store cannot be opened or written."""


class OutageError(StoreError):
    """A server has gone, or an index has been replaced. The same work may soon succeed."""


class PoolError(StoreError):
    """No inference server can answer now. As for a store, work waits: no record is at fault."""


class LeaseLostError(NewsweaveError):
    """Another linker has taken over, so this one may not write."""


class BrokerError(NewsweaveError):
    """Kafka cannot be reached, or refuses what is asked of it."""


class NotFoundError(NewsweaveError):
    """No item, event or story has that id."""


def faults_of(error: "ValidationError") -> str:
    """Each field at fault, and why. No value is quoted, since it may be a secret."""
    faults = (f"{each['loc'][0]}: {each['msg']}" for each in error.errors())
    return "; ".join(faults).replace("Value error, ", "")
