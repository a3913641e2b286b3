"""Fetch the programs that check deployments: python -m tools.deployment_tools.

They go into the cache folder, which needs no root and starts no system service.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from tools.servers import CACHE

CONDA = CACHE / "deployment-tools" / "conda"
DEBIAN = CACHE / "deployment-tools" / "debian"
# Debian's Compose and kubectl are too old for these files, and conda-forge has no promtool.
CONDA_PACKAGES = {"docker-compose": "docker-compose", "kubectl": "kubernetes-client"}
DEBIAN_PROGRAMS = ("prometheus", "promtool")
# These cannot share a folder, and must not hide the system's Redis.
VALKEY, OLD_REDIS = "valkey-server", "redis-server=6.2"


def find(program: str) -> list[str] | None:
    """Give the command for a program, from the cache folder or else from the system."""
    folders = [str(CONDA / "bin"), str(DEBIAN / "usr" / "bin"), *os.get_exec_path()]
    if found := shutil.which(program, path=os.pathsep.join(folders)):
        return [found]
    if program == "docker-compose" and shutil.which("docker"):
        plugin = subprocess.run(["docker", "compose", "version"], capture_output=True, check=False)
        return None if plugin.returncode else ["docker", "compose"]
    return None


def folder_for(*packages: str) -> Path:
    """Give the folder of the programs that `install_apart` fetches."""
    return CONDA.with_name("-".join(packages).replace("=", "-")) / "bin"


def install_apart(*packages: str) -> None:
    if not folder_for(*packages).exists():
        install_from_conda_forge(folder_for(*packages).parent, packages)


def install_from_conda_forge(prefix: Path, packages: Iterable[str]) -> None:
    if conda := next(filter(shutil.which, ("micromamba", "mamba", "conda")), None):
        create = [conda, "create", "--yes", "--quiet", "--prefix", str(prefix)]
        channel = ["--override-channels", "--channel", "conda-forge"]
        subprocess.run([*create, *channel, *packages], check=False)


def unpack_from_debian() -> None:
    if all(map(find, DEBIAN_PROGRAMS)) or not shutil.which("apt-get"):
        return
    DEBIAN.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        # Package lists of its own, since only root may update the system's.
        apt = ["apt-get", "-qq", "-o", f"Dir::State::Lists={folder}", "-o", f"Dir::Cache={folder}"]
        subprocess.run([*apt, "update"], check=False)
        # Up to Debian 12, promtool is part of the prometheus package.
        for program in DEBIAN_PROGRAMS:
            if not find(program):
                subprocess.run([*apt, "download", program], cwd=folder, check=False)
                for package in Path(folder).glob(f"{program}_*.deb"):
                    subprocess.run(["dpkg-deb", "--extract", package, DEBIAN], check=True)


def main() -> None:
    if not all(map(find, CONDA_PACKAGES)):
        install_from_conda_forge(CONDA, CONDA_PACKAGES.values())
    install_apart(VALKEY)
    install_apart(OLD_REDIS)
    unpack_from_debian()
    if missing := [name for name in (*CONDA_PACKAGES, *DEBIAN_PROGRAMS) if not find(name)]:
        print(
            f"Not installed: {', '.join(missing)}. The deployment tests need them.", file=sys.stderr
        )


if __name__ == "__main__":
    main()
