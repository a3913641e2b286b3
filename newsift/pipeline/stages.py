"""Opening a stage by name. Only that stage's libraries are imported."""

from contextlib import AbstractAsyncContextManager
from importlib import import_module
from typing import Any

from newsift_shared.runner.context import StageContext
from newsift_shared.runner.stage import Stage


def open_stage(context: StageContext) -> AbstractAsyncContextManager[Stage[Any]]:
    service = import_module(f"newsift_{context.stage}.service")
    opened: AbstractAsyncContextManager[Stage[Any]] = service.open_stage(context.settings, context)
    return opened
