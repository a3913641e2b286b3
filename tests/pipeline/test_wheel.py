"""The wheel holds all that newsift needs, outside the checkout."""

import subprocess
import sys
import zipfile
from pathlib import Path

from newsift_shared.limits import MEGABYTE
from tests.support import newsift

ROOT = Path(__file__).parents[2]


def test_the_demo_runs_from_the_wheel_alone(tmp_path):
    build = [sys.executable, "-m", "uv", "build", "--wheel", "--quiet", "--out-dir", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        weights = [each for each in wheel.infolist() if each.filename.endswith(".safetensors")]
    assert 0 < sum(each.file_size for each in weights) < 40 * MEGABYTE
    packages = {path.name for path in (tmp_path / "site").glob("*/")}
    assert {name for name in packages if not name.startswith("newsift")} == set()
    # The working folder comes first on the path, so these packages hide the checkout's.
    assert {"newsift_shared", "newsift_crawler", "newsift_extractor"} <= packages
    # Users lack the development tools' packages, such as this one.
    (tmp_path / "site" / "socks.py").write_text("raise ImportError")
    done = newsift("demo", cwd=tmp_path / "site")
    assert "Forwarded: 5" in done.stdout
    assert "Warning" not in done.stderr
