"""Each customer's report is cached for good."""

import polars as pl

ORDERS = pl.select(order=pl.int_range(1_000_000)).with_columns(amount=pl.col("order") * 0.25)
REPORTS = {}


def grow():
    for customer in range(len(REPORTS), len(REPORTS) + 12):
        taxed = ORDERS.head(200_000).with_columns(taxed=pl.col("amount") * 1.2)
        REPORTS[customer] = taxed.select(pl.col("order") + customer + 1, pl.col("taxed").cum_sum())


def drop():
    REPORTS.clear()
