"""Calls into a method's own code, so that whatever goes wrong there names the method."""

import pickle
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

from prefbandit.errors import Error, MethodFailed

T = TypeVar("T")


class Unusable(Exception):
    """Completes "it returned ..."."""


@contextmanager
def blaming(method: str, call: str) -> Iterator[None]:
    """A method's own refusals, and those of its runner, pass unchanged."""
    try:
        yield
    except (Error, MemoryError):
        raise
    except Unusable as fault:
        raise MethodFailed(f"method {method}: {call} returned {fault}") from None
    except (Exception, SystemExit) as error:
        # A worker process sends back only the message, so that says where.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}, line {frame.lineno}"
        raise MethodFailed(f"method {method}: {call} raised {error!r} ({place})") from error


@dataclass(frozen=True, eq=False)
class BlamedJob(Generic[T]):
    """A method's job and the check of its value, in whichever process runs them."""

    method: str
    call: str
    job: Callable[[], Any]
    check: Callable[[Any], T]

    def __call__(self) -> T:
        with blaming(self.method, self.call):
            return self.check(self.job())

    def __reduce__(self) -> tuple[Any, ...]:
        # It is unpickled only once it runs, since a worker exits on a job that it can't read.
        with blaming(self.method, f"pickling the job of {self.call} for a worker process"):
            pickled = pickle.dumps(self.job, pickle.HIGHEST_PROTOCOL)
        return BlamedJob, (self.method, self.call, partial(_run_pickled, pickled), self.check)


def _run_pickled(job: bytes) -> Any:
    return pickle.loads(job)()
