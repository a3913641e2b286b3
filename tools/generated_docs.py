"""Write the pages of docs/ that come from the code. A test checks that they are current."""

import json
from pathlib import Path

from pydantic import BaseModel, SecretStr
from pydantic.fields import FieldInfo

from newsift.cli.options import SECRETS
from newsift_shared.messages import FeedRecord
from newsift_shared.settings import Settings

DOCS = Path(__file__).parent.parent / "docs"
SETTINGS_INTRODUCTION = f"""# Settings

<!-- Written by `make docs`. -->

A flag (`--host-delay 2`) wins over the environment (`NEWSIFT_HOST_DELAY=2`), which wins over
`newsift.toml` in the working folder (`host_delay = 2`). A list takes commas, or the flag repeated.
Secrets have no flag, since flags show in the process list:
{", ".join(f"`{s}`" for s in sorted(SECRETS))}.
"""


def _default(field: FieldInfo) -> str:
    value = field.default
    if field.default_factory or value in (None, []):
        return ""
    if isinstance(value, SecretStr):
        value = value.get_secret_value()
    if isinstance(value, list):
        value = ",".join(value)
    return f"`{str(value).lower() if isinstance(value, bool) else value}`"


def settings_page() -> str:
    lines = [SETTINGS_INTRODUCTION]
    for group in Settings.__bases__[1:]:
        assert issubclass(group, BaseModel)
        lines += [f"## {group.__name__.removesuffix('Settings')}", ""]
        lines += ["| Setting | Default | Meaning |", "|---|---|---|"]
        for name, field in group.model_fields.items():
            lines.append(f"| `{name}` | {_default(field)} | {field.description} |")
        lines.append("")
    return "\n".join(lines)


def generated_pages() -> dict[Path, str]:
    schema = FeedRecord.model_json_schema(mode="serialization")
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
    return {
        DOCS / "settings.md": settings_page(),
        DOCS / "feed.schema.json": json.dumps(schema, indent=2) + "\n",
    }


if __name__ == "__main__":
    for path, text in generated_pages().items():
        path.write_text(text, encoding="utf-8")
