"""The exception for a page that gives no article."""

# A later fetch of these may bring the article.
TRANSIENT_REASONS = frozenset(
    {"empty", "paywall", "consent_wall", "bot_check", "soft_404", "extract_timeout"}
)


class Refusal(Exception):
    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail
