"""Write requirements.lock: every version pinned, and no URLs."""

import re
import subprocess
import sys

from tools.servers import ROOT

HEADER = "# Versions for `pip install --constraint`. Written by `make lock`.\n"
# torch pins these itself, and only its CUDA build wants them.
GPU_ONLY = re.compile(r"nvidia-|cuda-|triton")


def main() -> None:
    lock = ROOT / "requirements.lock"
    options = ["--extra=dev", "--no-header", "--no-annotate", "--quiet", f"--output-file={lock}"]
    # The oldest Python that newsift supports, so that the pins install on every one.
    options.append("--python-version=3.11.0")
    command = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", *options]
    subprocess.run(command, cwd=ROOT, check=True)
    pins = lock.read_text().splitlines(keepends=True)
    lock.write_text(HEADER + "".join(pin for pin in pins if not GPU_ONLY.match(pin)))


if __name__ == "__main__":
    main()
