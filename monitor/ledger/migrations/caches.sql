-- The tables of scored bets. They are made afresh whenever this script changes, in any format.

DROP TABLE IF EXISTS scored_pages;
-- Every model's scored bets on the days from `first_day` up to the next page's.
CREATE TABLE scored_pages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    first_day INTEGER NOT NULL UNIQUE,
    first_at INTEGER NOT NULL,  -- Microseconds since 1970.
    last_at INTEGER NOT NULL,
    bets INTEGER NOT NULL,
    size INTEGER NOT NULL,  -- The bytes that it takes in memory.
    tags TEXT NOT NULL,     -- The names of its bets' own columns, as JSON.
    frame BLOB              -- Null if its bets are in `scored_columns`.
);

DROP TABLE IF EXISTS page_summaries;
DROP TABLE IF EXISTS scored_columns;
-- A column that is blank throughout a page has no row.
CREATE TABLE scored_columns (
    page INTEGER NOT NULL,
    name TEXT NOT NULL,      -- A column's, perhaps after `page_columns.INDEX`.
    kind TEXT NOT NULL,      -- The type of the cells, as NumPy and `struct` both name it.
    power INTEGER NOT NULL,  -- Numbers count in this power of ten.
    checksum INTEGER NOT NULL,
    cells BLOB NOT NULL,     -- Numbers, or places among the texts. A lone cell stands for all.
    texts BLOB NOT NULL,     -- For these three, see joined_texts.py.
    edges BLOB NOT NULL,
    lowered BLOB NOT NULL,
    UNIQUE (page, name)
);
