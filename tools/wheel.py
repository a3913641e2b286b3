"""Build the wheel and install it as a user would: alone, with no extra."""

import subprocess
import sys
from pathlib import Path

from tools.servers import ROOT


def install_alone(folder: Path) -> Path:
    """Make a new environment in this folder, and give its `newsift` command."""

    def uv(*arguments: object) -> None:
        command = [sys.executable, "-m", "uv", "--quiet", *map(str, arguments)]
        subprocess.run(command, cwd=ROOT, check=True)

    uv("build", "--wheel", "--out-dir", folder)
    uv("venv", "--python", sys.executable, environment := folder / "environment")
    wheel = next(folder.glob("*.whl"))
    uv("pip", "install", "--python", environment, "--constraint", "requirements.lock", wheel)
    return environment / "bin" / "newsift"
