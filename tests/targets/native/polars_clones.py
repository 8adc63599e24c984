"""Each step of an undo history is a frame with one new column, and the rest in common. The first
columns are also those of a frame that stays."""

import polars as pl

SOURCE = pl.select(row=pl.int_range(1_000_000)).with_columns(score=pl.col("row") / 3)
UNDO = []


def grow():
    for _ in range(4):
        latest = UNDO[-1] if UNDO else SOURCE
        edited = latest.with_columns((pl.col("score") * 2 + 1).alias(f"step{len(UNDO)}"))
        UNDO.extend([edited, edited.clone()])


def drop():
    UNDO.clear()
