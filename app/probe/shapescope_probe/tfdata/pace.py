"""Ends the script once it has made its datasets, before it trains."""
from __future__ import annotations

import collections
import sys
import threading
from typing import Any, Callable

from ..session import Session

Site = tuple[str, int, int]


class Pace:
    def __init__(self, session: Session, request: dict[str, Any]) -> None:
        self.session = session
        self.may_shorten = not request["trains"]
        # The stages that Shapescope knows of: where the call ends, and the lines of the calls that lead to it.
        self.expected = collections.Counter(
            (tuple(stage["end"]), tuple(stage["lines"])) for stage in request["stages"])
        self.reached: collections.Counter[tuple[Any, ...]] = collections.Counter()
        self.has_dataset = False
        self.has_shortened = False
        self.uses_shortened = False
        self.is_trying = False

    def stack(self) -> list[tuple[str, int]]:
        """The person's lines that are running, outermost first."""
        lines = []
        frame: Any = sys._getframe()
        while frame:
            if frame.f_code.co_filename in self.session.sources.ids:
                lines.append((frame.f_code.co_filename, frame.f_lineno))
            frame = frame.f_back
        return lines[::-1]

    def expects_more(self) -> bool:
        """A stage without lines lies in a function of which Shapescope does not know who calls it."""
        here = tuple(line for _, line in self.stack())
        wanted: collections.Counter[tuple[Any, ...]] = collections.Counter()
        for (end, lines), count in self.expected.items():
            # A place that has been reached may be reached again, in a loop. Any other may have been passed over.
            if self.reached[end] or not lines or lines >= here[:len(lines)]:
                wanted[end] += count
        return not self.has_dataset or any(self.reached[end] < count for end, count in wanted.items())

    def stop_if_seen(self) -> None:
        if not self.session.is_finishing and threading.current_thread() is threading.main_thread():
            if not self.is_trying and not self.expects_more():
                self.session.finish("seen")

    def fit(self, fit: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            self.stop_if_seen()
            if not self.has_dataset and not self.expected:
                self.session.finish("enough")
            shortens = self.may_shorten and len(args) < 3
            if shortens:
                kwargs.update(epochs=kwargs.get("initial_epoch", 0) + 1, steps_per_epoch=1)
                if kwargs.get("validation_data") is not None or kwargs.get("validation_split"):
                    kwargs.update(validation_steps=1)
            # If a model that is being tried fails in its first step, that is not for want of training.
            self.has_shortened |= shortens and not self.is_trying
            history = fit(*args, **kwargs)
            self.has_shortened |= shortens
            return history

        return call

    def trying(self, method: Callable[..., Any], takes: Callable[[Any], bool]) -> Callable[..., Any]:
        """Shapescope cannot read a stored model. If one seems not to take its data, the call is made, to fail."""

        def call(*args: Any, **kwargs: Any) -> Any:
            self.is_trying = not takes(args[0] if args else kwargs.get("x"))
            try:
                return method(*args, **kwargs)
            finally:
                self.is_trying = False

        return call
