"""Snapshots: recordings of an object that the person's process holds, each with a script that stands for it."""
