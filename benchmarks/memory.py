"""Whether memory stays level. The bounded caches fill during the first half; the second must add nothing."""

from collections.abc import Iterator
from itertools import cycle, islice

from benchmarks.client import server
from benchmarks.editing import change_literals, open_checked
from benchmarks.plan import Plan, Row

_LEVEL = 1.05


def long_session(plan: Plan) -> Iterator[Row]:
    dialect = plan.dialects[-1]
    edits, opens = plan.count(5000), plan.count(100)
    with server() as client:
        open_checked(client, plan.usual(dialect))
        sizes = [client.megabytes() for _ in change_literals(client, plan.usual(dialect), edits, pause=0)]
    yield _row(f"memory after {edits:,} edits", dialect.title, sizes)
    sizes = []
    with server() as client:
        for each in islice(cycle(plan.dialects), opens):
            open_checked(client, plan.usual(each, 0.1))
            sizes.append(client.megabytes())
            client.close()
    yield _row(f"memory after {opens} opens and closes", "each in turn, a tenth of the size", sizes)


def _row(measure: str, given: str, sizes: list[float]) -> Row:
    half = len(sizes) // 2
    return Row(measure, given, max(sizes[half:]), "MB", goal=_LEVEL * max(sizes[:half]))
