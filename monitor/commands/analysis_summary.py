"""How files were read and what they hold, laid out for a terminal."""

from collections.abc import Mapping

from monitor import formatting as fmt
from monitor.commands.screen import in_full, troubles
from monitor.commands.terminal import print_json, say, styled, table
from monitor.service.overview import Overview
from monitor.sources.tables import Table


def show(tables: Mapping[str, Table], state: Overview, *, as_json: bool) -> None:
    if as_json:
        print_json({**dict(state), "files": {name: _facts(file) for name, file in tables.items()}})
        return
    for name, file in tables.items():
        columns_and_checks(name, file)
        for question in file.questions:
            say(styled(f"Unclear: {question.with_hint()}.", "yellow"))
        if file.questions or file.unused:
            say(f"To put that right, run: {fmt.command('lastfold', 'analyse', name, '--save')}")
        say()
    figures(state)


def figures(state: Overview) -> None:
    for name, model in state.models.items():
        in_full(name, model)
        say()
    if not state.models:
        say("No settled or open bets were read from these files.")
        say("Voids and pushes do not count. A row with a profit of 0 and no result is a push.")
    troubles(state)


def columns_and_checks(name: str, file: Table) -> None:
    """Say how a file's columns were read, what bears that out, and what was left out."""
    say(styled(f"{name}: {file.kind} ({file.layout})", "bold"))
    if file.readings:  # A stream file has no columns.
        (_sum_up if file.recognised else _list_columns)(file)
    for sentence in file.checked:
        say(styled(f"Checked: {sentence}.", "green"))
    for what, rows in file.skipped.items():
        say(f"Not counted as bets: {fmt.count(rows, 'row')} ({what}).")
    for header, cells in file.left_out.items():
        unread = fmt.count(cells, "unreadable cell")
        say(styled(f"Left out: {unread} under {header!r}. No row was lost for that.", "yellow"))
    for header, what in file.unused.items():
        say(styled(f"Not used: {header!r}, although it looks like {what}.", "yellow"))


def _sum_up(file: Table) -> None:
    """Nothing is guessed about a known export's columns, and it may have a hundred of them."""
    columns = [each for each in file.readings if each.header]
    used = sum(each.read_as not in ("", "tag") for each in columns)
    say(f"lastfold knows this export, and uses {used} of its {len(columns)} columns.")
    for each in file.readings:
        if not each.header:
            say(f"{each.read_as}: {each.how}.")


def _list_columns(file: Table) -> None:
    used = [each for each in file.readings if each.read_as not in ("", "tag")]
    rows = [(each.header, each.read_as, each.how) for each in used]
    table(("Column", "Read as", "How"), rows, left=3)
    for read_as, label in ("tag", "Kept as tags, to group bets by"), ("", "Ignored"):
        if headers := [each.header for each in file.readings if each.read_as == read_as]:
            say(f"{label}: {', '.join(headers)}.")


def _facts(file: Table) -> dict[str, object]:
    return {
        "kind": file.kind,
        "layout": file.layout,
        "columns": file.readings,
        "checked": file.checked,
        "unused": file.unused,
        "left_out": file.left_out,
        "skipped": file.skipped,
        "questions": file.questions,
    }
