"""Pages that are stored by column must give back what went in, and search as polars does."""

import gzip
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import UUID

import numpy as np
import polars as pl
import pytest

from monitor.columns import complete
from monitor.errors import LedgerError
from monitor.ledger import (
    backup,
    column_encoding,
    joined_texts,
    page_columns,
    scored_bets,
    text_index,
)
from monitor.ledger.bet_filter import EVERY_BET, BetFilter, Condition, dtype_of
from monitor.ledger.database import Ledger
from monitor.scoring.schema import SCORED_BET
from monitor.service import bet_cache, bet_columns
from monitor.service.bet_block import BetBlock
from monitor.service.bet_cache import BetCache

PAGE, PAGES = 300, 8
NOON = datetime(2024, 3, 1, 12, tzinfo=UTC)
TEXTS = ["a", "A", "ab", "a b", "Z", "@", "`", "[x]", "{x}", "Ünï", "üNÏ", "İ", "ΟΣ", "ߞ", "a\0\n"]
VALUES = {
    "venue": TEXTS,
    "model": ["m", "M", "m (paper)", "m (PAPER)"],
    "bet_id": [f"{n:x}-" * 60 + TEXTS[n % len(TEXTS)] for n in range(2000)],
    "tag:note": [f"Note {n}" for n in range(200)],
    "tag:rating": ["9", "10", "-0,5", "5.2%", "$1,200", "n/a"],
    "odds": [1.01, 2.0, 2.55, 655.35, 655.36, 1000.0],
    "profit": [0.0, -10.0, 0.1 + 0.2, -167772.17, 42949672.96, 1e300, 1e-12],
    "legs": [0, 2, 255, 256, 2**24 + 1],
    "estimated": [True, False],
    "placed_at": [NOON + timedelta(seconds=n) for n in (0, 1e-6, 1, 86400, -2e9, 4e9)],
}


def some_bets(seed):
    """A day to a page. A page's column may have one value or many, and blanks or only blanks."""
    rng, pages = np.random.default_rng(seed), []
    for day in range(PAGES):
        columns = {"day": [day] * PAGE, "at": [NOON + timedelta(days=day)] * PAGE}
        columns |= {"row": range(day * PAGE, (day + 1) * PAGE), "settled": [True] * PAGE}
        columns["event_key"] = rng.integers(-(2**63), 2**63, PAGE)
        for name, values in VALUES.items():
            few = rng.permutation(len(values))[: rng.choice([1, 2, PAGE, PAGE])]
            blank = rng.random(PAGE) < rng.choice([0, 0, 0.3, 1]) * (name != "model")
            picks = zip(np.resize(few, PAGE), blank, strict=True)
            columns[name] = [None if gap else values[n] for n, gap in picks]
        pages.append(pl.DataFrame(columns, {name: dtype_of(name) for name in columns}))
    return complete(pl.concat(pages), SCORED_BET)


def some_filters(seed, count):
    rng = np.random.default_rng(seed)

    def condition(name):
        values = VALUES[name]
        value, sign = values[rng.integers(len(values))], rng.choice([*"==<>~", "!=", "<=", ">="])
        if sign in ("=", "!=") and rng.random() < 0.2:
            return Condition(name, sign, None)
        if not isinstance(value, str):
            return Condition(name, sign.replace("~", "="), value)
        part = value[rng.integers(len(value)) :][: rng.integers(1, 20)] if sign == "~" else value
        return Condition(name, sign, part.swapcase() if rng.random() < 0.5 else part)

    for _ in range(count):
        names = rng.choice(list(VALUES), 2)  # So that a column is often tested twice.
        conditions = tuple(map(condition, rng.choice(names, rng.integers(1, 4)).tolist()))
        model = "m" if rng.random() < 0.1 else None
        yield BetFilter(model, conditions=conditions, with_paper=rng.random() < 0.9)


@pytest.fixture
def ledger(monkeypatch):
    monkeypatch.setattr(scored_bets, "PAGE_BETS", PAGE)
    with Ledger() as scratch:
        yield scratch


# With 16 slots, most texts share theirs.
@pytest.mark.parametrize(("seed", "slots"), [(0, 2**16), (1, 2**16), (2, 16)])
def test_any_bets_come_back_exactly_and_any_filter_finds_them(ledger, monkeypatch, seed, slots):
    monkeypatch.setattr(column_encoding, "_SLOTS", slots)
    monkeypatch.setattr(joined_texts, "AT_ONCE", 997 * (1 + 40 * seed))
    monkeypatch.setattr(bet_columns, "_RUN_BYTES", 1 + 300 * seed)
    bets, cache, indexed = some_bets(seed), BetCache(), BetCache()
    scored_bets.replace(ledger, [*range(PAGES)], bets)
    with monkeypatch.context() as patch:
        patch.setattr(bet_cache, "_FEW_BLOCKS", 0)
        [run] = indexed.unprepared(ledger)
    indexed.keep(BetBlock.prepared(ledger, run, (), ()))
    for which in (EVERY_BET, *some_filters(seed, 150)):
        expected = which.apply(bets)
        found = complete(scored_bets.latest(ledger, which), bets.schema)
        assert found.sort("row")[bets.columns].equals(expected), which
        for each in (cache, indexed):
            listed = each.listing(ledger, which, "row", descending=False, rows=range(40))
            assert listed.matching == expected.height, which
            assert listed.bets.equals(expected[listed.bets.columns].head(40)), which


@pytest.mark.parametrize("sought", ["={}", "~{:.8}", "~{:.8}-"])
def test_a_search_for_a_long_id_reads_the_ids_of_its_own_page_alone(ledger, monkeypatch, sought):
    def noting(*asked):
        for column in stored(*asked):
            read.extend([column.page] * (column.name == "bet_id"))
            yield column

    rng, read, stored = np.random.default_rng(5), [], page_columns.stored
    ids = [str(UUID(bytes=rng.bytes(16))) for _ in range(PAGE * PAGES)]
    scored_bets.replace(ledger, [*range(PAGES)], some_bets(0).with_columns(bet_id=pl.Series(ids)))
    monkeypatch.setattr(page_columns, "stored", noting)
    condition = Condition.parse("bet_id" + sought.format(ids[PAGE].upper()), (), UTC)
    found = scored_bets.latest(ledger, BetFilter(conditions=(condition,)))
    assert found["bet_id"].to_list() == [ids[PAGE]]
    assert set(read) == {scored_bets.pages(ledger)[1].id}


def test_an_index_rules_out_no_part_of_its_texts_and_most_other_parts():
    def may_hold(part):
        return text_index.may_hold(index, text_index.needed((Condition("venue", "~", part),)))

    rng = np.random.default_rng(6)
    texts = pl.Series([*TEXTS, "ÉCOLE Straße", *(rng.bytes(18).hex().upper() for _ in range(200))])
    joined = joined_texts.joined(texts)
    index = text_index.of(joined_texts.lowered(texts, joined)).tobytes()
    lowered = texts.str.to_lowercase()[:30]
    assert all(may_hold(t[a:b]) for t in lowered for b in range(len(t) + 1) for a in range(b))
    # Two bits in five are set, so three n-grams pass by chance 6% of the time.
    assert sum(may_hold(rng.bytes(4).hex()[:7]) for _ in range(1000)) < 90


def test_a_damaged_column_is_never_read_nor_backed_up(ledger):
    scored_bets.replace(ledger, [*range(PAGES)], some_bets(0))
    backup.check(ledger)
    ledger.run("UPDATE scored_columns SET cells = zeroblob(length(cells)) WHERE name = 'row'")
    for reading in (backup.check, lambda damaged: scored_bets.latest(damaged, EVERY_BET)):
        with pytest.raises(LedgerError, match="damaged"):
            reading(ledger)


def test_cache_tables_of_another_shape_are_made_afresh_with_no_new_format(desk):
    packed = Path(__file__).parent / "ledgers" / "format-2.sqlite.gz"
    desk.home.ledger_file.write_bytes(gzip.decompress(packed.read_bytes()))
    assert len(desk.json("bets", "other")["bets"]) == 2
    assert not list(desk.home.path.glob("*.format-*"))
