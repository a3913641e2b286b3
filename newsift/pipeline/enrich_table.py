"""Enriching a table's rows, with no filter and no lasting state."""

import base64
import json
import logging
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from newsift.inputs.enrichment_rows import content_of, read_enrichment_rows
from newsift.inputs.row_dates import RowDates
from newsift.inputs.tables import BadRow, Row
from newsift.inputs.tables.columns import DATE_ORDER
from newsift_enricher.pipeline import Enriched, load_enricher, resolve, with_fields
from newsift_shared.messages import Content
from newsift_shared.ops.concurrency import parallel_map
from newsift_shared.settings import Settings
from newsift_shared.state.sqlite import temporary_state

log = logging.getLogger(__name__)

Read = tuple[Row | BadRow, Content | None]


async def enrich_table(
    path: str, overrides: Mapping[str, str], settings: Settings, write: Callable[[bytes], None]
) -> Counter[str]:
    """Write a line of JSON for every row, in order. Give counts of the rows by what they were."""
    rows = read_enrichment_rows(path, overrides)
    # A wrong file is named before the models take their time to load.
    first = list(islice(rows, 1))
    dates = RowDates(
        overrides.get(DATE_ORDER),
        lambda: read_enrichment_rows(path, overrides) if Path(path).is_file() else (),
    )
    enricher = load_enricher(settings)

    def enrich(read: Read) -> tuple[Read, Enriched | None]:
        return read, enricher.enrich(read[1]) if read[1] else None

    counts: Counter[str] = Counter()
    reads = (
        (row, content_of(row, dates) if isinstance(row, Row) else None)
        for row in chain(first, rows)
    )
    with temporary_state() as state:
        for (row, content), enriched in parallel_map(enrich, reads):
            counts["rows"] += 1
            if isinstance(row, BadRow) or not content or not enriched:
                log.warning("%s", row)
                counts["unreadable"] += 1
                write(_line({"error": str(row), "enrichment": None}))
                continue
            enrichment, failed, pending = enriched
            fields = await state.update(partial(resolve, pending, content.id))
            enrichment = with_fields(enrichment, fields)
            counts["in an unknown language"] += content.language is None
            counts.update(f"where {name} failed" for name in failed)
            write(_line({**row.values, "enrichment": enrichment.model_dump()}))
    return +counts


def _line(values: dict[str, Any]) -> bytes:
    """Write strict JSON, though a row may hold a blob, a NaN or half of a surrogate pair."""
    loose = json.dumps(values, default=lambda blob: base64.b64encode(blob).decode())
    strict = json.loads(loose, parse_constant=lambda _: None)
    text = json.dumps(strict, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace")
