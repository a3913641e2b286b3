"""A Scrapy item pipeline that keeps only news, and gives it as enriched records.

Switch it on with `ITEM_PIPELINES = {NewsiftPipeline: 300}`, and have the spider yield
`{"url": response.url, "html": response.text}`.
"""

import asyncio
from typing import Any

from scrapy.exceptions import DropItem

import newsift


class NewsiftPipeline:
    def open_spider(self) -> None:
        self.sifter = newsift.Sifter()

    def close_spider(self) -> None:
        self.sifter.close()

    async def process_item(self, item: dict[str, str]) -> dict[str, Any]:
        # On a thread, so that the crawl goes on meanwhile.
        result = await asyncio.to_thread(self.sifter.sift, html=item["html"], url=item["url"])
        if result.record is None:
            raise DropItem(f"{result.reason}: {item['url']}")
        return result.record.model_dump(mode="json")
