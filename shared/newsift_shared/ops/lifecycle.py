"""Signals between a command and the long-running work that it starts."""

import asyncio
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Lifecycle:
    running: asyncio.Event = field(default_factory=asyncio.Event)
    """Set by the work once start-up, such as loading models, is over."""
    stop: asyncio.Event = field(default_factory=asyncio.Event)
    """Set to ask the work to finish its current batch and end."""
