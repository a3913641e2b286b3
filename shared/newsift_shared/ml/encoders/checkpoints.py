"""The pretrained models that the encoders start from, and fetching them from Hugging Face.

Each is pinned to a commit, because any other weights would shift every score under the thresholds.
"""

import hashlib
import sys
from pathlib import Path
from typing import NamedTuple

from newsift_shared.errors import NewsiftError

WEIGHTS, CONFIG = "model.safetensors", "config.json"
SENTENCEPIECE, WORDPIECE = "sentencepiece.bpe.model", "tokenizer.json"
TIMEOUT_SECONDS = 300
ATTEMPTS = 3


class Checkpoint(NamedTuple):
    name: str
    revision: str
    sha256: str
    """Of the weights."""
    tokenizer: str
    smoothed: bool = False
    """Whether its activations have outliers that call for SmoothQuant."""


GENRE = Checkpoint(
    "FacebookAI/xlm-roberta-base",
    "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089",
    "6fd4797bc397c3b8b55d6bb5740366b57e6a3ce91c04c77f22aafc0c128e6feb",
    SENTENCEPIECE,
    smoothed=True,
)
MEANING = Checkpoint(
    "sentence-transformers/paraphrase-multilingual-mpnet-base-v2",
    "4328cf26390c98c5e3c738b4460a05b95f4911f5",
    "b5722100700c48b74c9c199c5f39ff9493c94d1497f719e791d4bc3861d7714a",
    SENTENCEPIECE,
    smoothed=True,
)
SMALL = Checkpoint(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    SENTENCEPIECE,
)
E5 = Checkpoint(
    "intfloat/e5-base-v2",
    "f52bf8ec8c7124536f0efb74aca902b2995e5bcd",
    "d0d559c47d5f71b1d280b13b62a2657f3e3bc70c0786f9ab91a36545e6a8f693",
    WORDPIECE,
    smoothed=True,
)
SMALL_ENGLISH = Checkpoint(
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    WORDPIECE,
)
CHECKPOINTS = {each.name: each for each in (GENRE, MEANING, SMALL, E5, SMALL_ENGLISH)}


def fetch_file(checkpoint: Checkpoint, name: str, folder: Path) -> Path:
    """Find a file in the Hugging Face cache, or else download it into `folder`."""
    import httpx2
    from huggingface_hub import hf_hub_url, try_to_load_from_cache

    cached = try_to_load_from_cache(checkpoint.name, name, revision=checkpoint.revision)
    if isinstance(cached, str):
        return Path(cached)
    url, path = hf_hub_url(checkpoint.name, name, revision=checkpoint.revision), folder / name
    try:
        return download(url, path, checkpoint.sha256 if name == WEIGHTS else None)
    except httpx2.HTTPError as error:
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise NewsiftError(
            f"The encoder {checkpoint.name} could not be downloaded ({cause}). Run the command "
            "again to go on where it stopped. If this machine cannot reach huggingface.co, run "
            "`newsift download` on one that can, and copy its --cache-dir here."
        ) from None


def download(url: str, path: Path, sha256: str | None = None) -> Path:
    """Download a file, going on from what an earlier attempt or process left."""
    import httpx2

    if path.exists():
        return path
    part = path.with_name(f"{path.name}.part")
    part.parent.mkdir(parents=True, exist_ok=True)
    part.touch()
    for attempts_left in reversed(range(ATTEMPTS)):
        try:
            _append_rest(url, part)
            break
        except httpx2.TransportError:
            if not attempts_left:
                raise
    with part.open("rb") as file:
        if sha256 not in (None, hashlib.file_digest(file, "sha256").hexdigest()):
            part.unlink()
            raise NewsiftError(f"{url} arrived damaged. Run the command again.")
    return part.rename(path)


def _append_rest(url: str, part: Path) -> None:
    import httpx2
    from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]
    from tqdm import tqdm

    size = part.stat().st_size
    headers = build_hf_headers() | {"Accept-Encoding": "identity", "Range": f"bytes={size}-"}
    with httpx2.stream(
        "GET", url, headers=headers, follow_redirects=True, timeout=TIMEOUT_SECONDS
    ) as response:
        if response.status_code == httpx2.codes.RANGE_NOT_SATISFIABLE:
            return
        response.raise_for_status()
        start = size if response.status_code == httpx2.codes.PARTIAL_CONTENT else 0
        progress = tqdm(
            desc=f"Downloading {part.stem}",
            initial=start,
            total=start + int(response.headers.get("Content-Length", 0)),
            unit="B",
            unit_scale=True,
            delay=0.5,
            mininterval=0.2 if sys.stderr.isatty() else 5,
        )
        with progress, part.open("ab" if start else "wb") as file:
            for chunk in response.iter_bytes():
                progress.update(file.write(chunk))
