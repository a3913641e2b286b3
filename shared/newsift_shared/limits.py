"""Size limits that hold on both buses."""

MEGABYTE = 1024 * 1024

MAX_PAGE_BYTES = 16 * MEGABYTE
# A page that does not compress, in base64, with its envelope.
MAX_MESSAGE_BYTES = 23 * MEGABYTE
# The largest message in base64, with its error.
MAX_DEAD_LETTER_BYTES = 32 * MEGABYTE

# A feed record stays under Kafka's default limit of 1 MB; the limits that follow see to that.
MAX_FEED_BYTES = 990_000
MAX_TEXT_CHARACTERS = 100_000
MAX_TITLE_CHARACTERS = 1_000
MAX_DESCRIPTION_CHARACTERS = 5_000
MAX_URL_CHARACTERS = 8_192
MAX_METADATA_BYTES = 16_384
MAX_TAGS = 50
MAX_TAG_CHARACTERS = 200

# Training a relevance model takes one label for each of its folds.
MIN_RELEVANCE_LABELS = 5

# Bulk work pauses while this many messages wait, so that live news is never far back in line.
BACKFILL_BACKLOG = 200
