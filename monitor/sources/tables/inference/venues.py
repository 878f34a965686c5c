"""The venue of a log of contracts that has no column for it."""

import re

from monitor.sources.tables.arithmetic import Wagers
from monitor.sources.tables.fields import key
from monitor.sources.tables.inference.sample import Sample, either

_IS_TICKER = re.compile(r"[A-Z][A-Z\d]+-[A-Z\d.-]+").fullmatch  # The newer ones begin with KX.
_OTHER_VENUES = ("poly", "robinhood", "predictit")  # A log that names one may only watch Kalshi.


def choose(sample: Sample, wagers: Wagers) -> None:
    """Kalshi shows by its export's headers, or by its tickers."""
    if not wagers.in_cents or sample.positions.keys() & {"venue", "id_venue"}:
        return
    keys = " ".join(map(key, sample.header))
    if any(name in keys for name in _OTHER_VENUES):
        return
    named = [sample.positions.get(name) for name in ("event", "event_code", "market", "market_id")]
    named += [at for at in sample.free() if "slug" in sample.terms(at)]
    has_tickers = any(
        sample.share(at, "^kx") and sample.share(at, _IS_TICKER) == 1
        for at in named
        if at is not None
    )
    is_export = "marketticker" in keys and "realizedpnlwithfees" in keys
    if sample.decide("at Kalshi", either(is_export or has_tickers, sample.height), False):
        sample.units.venue = "kalshi"
        sample.notes.append("the venue is Kalshi, going by the tickers")
