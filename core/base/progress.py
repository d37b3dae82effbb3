"""Progress reports and cancellation."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from .errors import Cancelled


@dataclass(frozen=True)
class Progress:
    """A stretch of the caller's progress bar. `Progress()` reports to nobody."""

    on_advance: Callable[[float], None] | None = None  # takes the share done, 0 to 1
    is_cancelled: Callable[[], bool] | None = None
    start: float = 0.0
    end: float = 1.0

    def check(self) -> None:
        """Raise `Cancelled` if the caller has asked to stop."""
        if self.is_cancelled and self.is_cancelled():
            raise Cancelled

    def reach(self, share: float) -> None:
        """Report that `share` of this stretch is done, and check for cancellation."""
        self.check()
        if self.on_advance:
            self.on_advance(self._overall(share))

    def part(self, start: float, end: float) -> Progress:
        """The stretch between two shares of this one, for a stage to report on."""
        return replace(self, start=self._overall(start), end=self._overall(end))

    def quiet(self) -> Progress:
        """For work that runs beside other work: it can be cancelled, but reports nothing."""
        return replace(self, on_advance=None)

    def _overall(self, share: float) -> float:
        return self.start + share * (self.end - self.start)


SILENT = Progress()
