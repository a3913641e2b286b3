"""What a user hands over as an INPUT, turned into requests, pages and rejections."""

from newsift.inputs.detect import check_inputs, read_input
from newsift.inputs.items import Item
from newsift.inputs.rows import article_columns, page_from_row
from newsift.inputs.tables import parse_overrides

__all__ = [
    "Item",
    "article_columns",
    "check_inputs",
    "page_from_row",
    "parse_overrides",
    "read_input",
]
