"""Build the Dockerfile with buildah, and run the demo and the four services from the image.

Debian from debootstrap stands in for the base image. Processes are isolated by chroot alone.
"""

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from newsift.demo.site import FEED_PATH, PAGES, serve_site
from newsift_shared.runner.stage import ROUTES
from tools import servers
from tools.cluster import open_cluster, wait_until

USER = 10001
MODEL_CACHE = "/var/cache/newsift"
CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"
BASE_PACKAGES = "python3,python3-venv,ca-certificates"


@dataclass(frozen=True)
class Buildah:
    """buildah with a store of its own, which goes with the folder."""

    folder: Path

    @property
    def command(self) -> list[str]:
        store = [f"--root={self.folder / 'store'}", f"--runroot={self.folder / 'run'}"]
        return ["env", f"TMPDIR={self.folder}", "buildah", "--storage-driver=vfs", *store]

    def __call__(self, *arguments: object) -> str:
        return subprocess.check_output([*self.command, *map(str, arguments)], text=True).strip()

    def container(self, image: str) -> tuple[str, Path]:
        name = self("from", "--pull-never", image)
        return name, Path(self("mount", name))


def check_image(folder: Path) -> None:
    if os.geteuid() or not servers.install(["buildah", "debootstrap", *servers.SERVER_PROGRAMS]):
        raise SystemExit("Building the image needs root, buildah and debootstrap.")
    # The image's user must be able to reach its own root.
    folder.chmod(0o755)
    buildah = Buildah(folder)
    _stand_in_base(buildah)
    arguments = ["--build-arg=BASE=localhost/base"]
    options = ["--isolation=chroot", "--pull-never", "--tag=newsift", *arguments]
    subprocess.run([*buildah.command, "build", *options, servers.ROOT], check=True)
    container, root = buildah.container("localhost/newsift")
    subprocess.run(["du", "-sh", root / "opt/newsift", f"{root}{MODEL_CACHE}"], check=True)

    def in_image(env: Mapping[str, str]) -> list[str]:
        """Give the command, as the image's own user, with nothing to download or to cache."""
        own = {name: value for name, value in env.items() if name.startswith("NEWSIFT_")}
        own |= {"HF_HUB_OFFLINE": "1", "NEWSIFT_METRICS_HOST": "127.0.0.1"}
        flags = [f"--env={name}={value}" for name, value in own.items()]
        flags += ["--isolation=chroot", f"--volume={root}{MODEL_CACHE}:{MODEL_CACHE}:ro"]
        return [*buildah.command, "run", *flags, container, "--", "newsift"]

    subprocess.run([*in_image({}), "demo"], check=True)
    with (
        servers.temporary_servers(folder) as running,
        open_cluster(folder / "logs", running.kafka_address, running.redis.address) as cluster,
        serve_site() as site,
    ):
        try:
            services = cluster.start_all(in_image(cluster.env))
            subprocess.run([*in_image(cluster.env), "submit", site + FEED_PATH], check=True)
            wait_until(
                lambda: len(cluster.read("feed") + cluster.read("rejected")) == len(PAGES),
                "the pages",
            )
            forwarded, news = len(cluster.read("feed")), sum(page.kind == "news" for page in PAGES)
            _expect("articles on the feed", forwarded, news)
            inside = [_newsift_under(service.process.pid) for service in services]
            _expect("users", [process.uids().real for process in inside], [USER] * len(ROUTES))
            for process in inside:
                process.terminate()
            _expect("exit codes", [each.process.wait(60) for each in services], [0] * len(ROUTES))
        except BaseException:
            for service in cluster.services:
                print(service.log.read_text()[-2000:])
            raise
        finally:
            _kill_children([service.process.pid for service in cluster.services])


def _stand_in_base(buildah: Buildah) -> None:
    """Make what the Dockerfile needs of python:3.11-slim, with this machine's way to packages."""
    container, root = buildah.container("scratch")
    options = ["--variant=minbase", f"--include={BASE_PACKAGES}"]
    subprocess.run(
        ["debootstrap", *options, "bookworm", root], check=True, stdout=subprocess.DEVNULL
    )
    # Debian's own Python refuses pip, so it gets an environment at the usual place.
    buildah("run", "--isolation=chroot", container, "--", "python3", "-m", "venv", "/usr/local")
    shutil.copy(CERTIFICATES, f"{root}{CERTIFICATES}")
    env = {name: value for name, value in os.environ.items() if name.startswith("HF_HUB_")}
    env |= dict.fromkeys(["SSL_CERT_FILE", "PIP_CERT"], CERTIFICATES)
    env["PATH"] = "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
    buildah("config", *(f"--env={name}={value}" for name, value in env.items()), container)
    buildah("commit", "--quiet", "--rm", container, "base")


def _newsift_under(pid: int) -> psutil.Process:
    """Find the service below buildah's own processes, which have the same arguments."""
    children = psutil.Process(pid).children(recursive=True)
    return next(each for each in children if each.name() == "newsift")


def _kill_children(pids: Sequence[int]) -> None:
    """buildah passes no SIGKILL on."""
    for pid in pids:
        with suppress(psutil.NoSuchProcess):
            for child in psutil.Process(pid).children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    child.kill()


def _expect(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise SystemExit(f"The {what} are {found}, and should be {expected}.")
    print(f"The {what}: {found}.")
