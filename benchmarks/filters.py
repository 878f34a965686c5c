"""How much longer the first page of bets takes at a million than at ten thousand, by any filter.

    python benchmarks/filters.py [SEED]

Each filter has one to three tests of columns drawn at random, with the values of a random bet, so
that nobody chose it. A page is 50 bets. A time is the least of three, in CPU time, and another
filter is always asked in between, so that no answer is remembered.
"""

import sys
import tempfile
import threading
import uuid
from pathlib import Path

import numpy as np
import polars as pl
import synthetic
from interfaces import command, cpu

import lastfold
from monitor.home import Home
from monitor.service.cycle_health import CycleHealth
from monitor.web import preparing
from monitor.web.contents import Pages
from monitor.web.server import create_app

SIZES, PAGE, LIMIT = (10_000, 1_000_000), 50, 3
FILTERS = {"lastfold bets": 20, "The library": 200, "/api/bets": 200}


def with_long_texts(bets):
    """As a racing bot would log them: ids of 36 characters, named runners and any stake."""
    rng, count = np.random.default_rng(0), len(bets)
    syllables = [first + second for first in "bdfglmnprstv" for second in "aeiou"]
    words = pl.Series(["".join(own).title() for own in rng.choice(syllables, (2000, 3))])
    first, second, driver = (words[rng.integers(len(words), size=count)] for _ in range(3))
    return bets.with_columns(
        bet_id=pl.Series([str(uuid.UUID(bytes=rng.bytes(16))) for _ in range(count)]),
        selection=first + " " + second,
        stake=pl.Series(rng.integers(100, 5000, count) / 100),
        driver=driver,
    )


def random_filter(rng, bet, columns):
    tests = []
    for column in rng.choice(columns, rng.integers(1, 4), replace=False):
        value, sign, place = bet[column], rng.random(), rng.random()
        if not isinstance(value, str):
            tests.append(f"{column}{['=', '>=', '<='][int(3 * sign)]}{value}")
        elif sign < 0.5:
            tests.append(f"{column}={value}")
        else:
            words = value.replace("-", " ").split()
            tests.append(f"{column}~{words[int(place * len(words))]}")
    return tests


def interfaces(folder, bets):
    """Each way of asking a new home that holds these bets."""

    def by_api(tests):
        reply = client.get("/api/bets", query_string={"where": tests, "limit": PAGE})
        assert reply.json["bets"]

    def by_command(tests):
        command(folder, "bets", f"--last={PAGE}", *(f"--where={each}" for each in tests))

    def by_library(tests):
        assert len(library.bets(where=tests, last=PAGE))

    (home := Home(folder)).create()
    bets.write_csv(home.inbox / "bets.csv", datetime_format="%FT%TZ")
    (library := lastfold.open(folder)).update()
    client = create_app(home, CycleHealth(3600), pages := Pages(home)).test_client()
    preparing.prepare(home, pages, threading.Event())
    return dict(zip(FILTERS, (by_command, by_library, by_api), strict=True))


def seconds(folder, shape, seed):
    """For each interface, a row of times for each size."""
    asks, filters, columns = [], [], []
    for size in SIZES:
        asks.append(interfaces(folder / str(size), shape(synthetic.bets(0, size, size, 10))))
        some = lastfold.open(folder / str(size)).bets().sample(200, random_state=seed)
        known = some.dropna(axis=1).select_dtypes(exclude="datetimetz")
        columns = columns or [name for name in known if known[name].nunique() > 1]
        rng = np.random.default_rng(seed)  # The same columns and signs at both sizes.
        filters.append([random_filter(rng, bet, columns) for bet in some.to_dict("records")])
    for name, count in FILTERS.items():
        turns = [(ask[name], own) for ask, own in zip(asks, filters, strict=True)]
        rounds = [
            [[cpu(ask, own[n]) for ask, own in turns] for n in range(count)] for _ in range(3)
        ]
        yield name, np.min(rounds, axis=0).T


if __name__ == "__main__":
    seed = int(sys.argv[1]) if sys.argv[1:] else 0
    print(f"{'':<28}{'Median':>8}{'Worst':>8}{f'Over {LIMIT}':>12}{'Slowest':>10}")
    for texts, shape in {"short": lambda bets: bets, "long": with_long_texts}.items():
        with tempfile.TemporaryDirectory() as temporary:
            for name, (small, large) in seconds(Path(temporary), shape, seed):
                ratios = large / small
                over = f"{np.sum(ratios > LIMIT)} of {len(ratios)}"
                print(
                    f"{f'{name}, {texts} texts':<28}{np.median(ratios):>8.1f}{ratios.max():>8.1f}"
                    f"{over:>12}{large.max():>9.3f}s"
                )
