"""Every Prometheus metric that newsift offers. No label takes a host or a URL."""

from prometheus_client import Counter, Gauge, Histogram

SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 60, 300, 1800)
PROBABILITIES = tuple(step / 10 for step in range(1, 11))

OUTCOMES = Counter(
    "newsift_outcomes",
    "Messages by what became of them: forwarded, rejected, dead_letter or absorbed.",
    ["stage", "outcome", "reason"],
)
STAGE_SECONDS = Histogram(
    "newsift_stage_seconds", "Time that a stage spends on one batch.", ["stage"], buckets=SECONDS
)
END_TO_END_SECONDS = Histogram(
    "newsift_end_to_end_seconds", "Time from a page's fetch to the feed.", buckets=SECONDS
)
CONSUMER_LAG = Gauge("newsift_consumer_lag", "Messages that wait for a stage.", ["stage"])
LOST_MESSAGES = Gauge(
    "newsift_lost_messages", "Offsets that retention deleted before a stage read them.", ["stage"]
)
HALTED = Gauge("newsift_halted", "1 while a stage has stopped and needs an operator.", ["stage"])
WAITING_CALLS = Gauge(
    "newsift_waiting_calls", "Calls that failed and are being repeated, by server.", ["server"]
)
STATE_LOST = Gauge("newsift_state_lost", "1 if the service halted as Redis had lost its data.")
REDIS_MEMORY = Gauge(
    "newsift_redis_memory_ratio", "Share of maxmemory in use, or of the machine's."
)
FETCHES = Counter("newsift_fetches", "HTTP fetches by result.", ["result"])
FRONTIER_URLS = Gauge("newsift_frontier_urls", "URLs that wait to be fetched.", ["stage"])
SOURCES = Gauge(
    "newsift_sources",
    "Polled sources by state: new, healthy, silent, failing, blocked or empty.",
    ["state"],
)
RELEVANCE_SCORE = Histogram(
    "newsift_relevance_score", "Scores of judged articles.", buckets=PROBABILITIES
)
MODEL = Gauge("newsift_model_info", "1 for each model in use.", ["kind", "version"])
ENRICHMENT_FAILURES = Counter(
    "newsift_enrichment_failures", "Enrichments that raised and were left null.", ["enrichment"]
)
LAST_FORWARDED = Gauge(
    "newsift_last_forwarded_timestamp_seconds", "When a stage last sent an article on.", ["stage"]
)
