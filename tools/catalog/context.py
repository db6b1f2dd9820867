"""What the rebuilding of every table shares."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from . import web
from .evidence import Judge
from .index import Index
from .tags import Python
from .wheels import Reader


@dataclass
class Context:
    pypi: Index
    torch_index: Index
    reader: Reader
    judge: Judge
    newest_python: Python
    only: list[str]
    every_wheel: bool
    notes: list[str] = field(default_factory=list)

    def wants(self, name: str) -> bool:
        return not self.only or name in self.only

    @contextlib.contextmanager
    def attempt(self, subject: str) -> Iterator[None]:
        """The body changes a table as its last step, so that a failure leaves the rows whole."""
        try:
            yield
        except web.Unreachable as error:
            self.notes.append(f"{subject}: rows left as they are; could not read {error}")
