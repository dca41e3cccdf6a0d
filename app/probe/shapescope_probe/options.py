"""What a run is for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    # `look`, `scan`, `follow` or `export`.
    mode: str = "look"
    # Which loader, in the order of construction from 1. With 0, a scan reads all, and the others the first in use.
    # With -1, an export reads all, and goes on after a failure. With -2 it is thorough too, for an audit.
    loader: int = 0
    # The record to follow, and how often it is drawn.
    index: int = 0
    draws: int = 8
