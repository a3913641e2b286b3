"""Have a real API server and its controllers take the manifests. With no node, no pod starts."""

import json
import secrets
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import trustme

from newsift_shared.runner.stage import ROUTES
from tools import deployment_tools
from tools.cluster import wait_until
from tools.servers import ROOT, Server, free_port, running

PACKAGES = ("kubernetes-server", "kubernetes-client", "etcd")
PROGRAMS = deployment_tools.folder_for(*PACKAGES)
WORKLOADS = {*ROUTES, "review", "kafka", "redis"}


def check_manifests(folder: Path) -> None:
    deployment_tools.install_apart(*PACKAGES)
    if not PROGRAMS.exists():
        raise SystemExit(f"{', '.join(PACKAGES)} come from conda-forge. Install micromamba.")
    with _control_plane(folder) as kubectl:

        def pods() -> set[str]:
            listed = json.loads(subprocess.check_output([*kubectl, "get", "pods", "-o=json"]))
            return {pod["metadata"]["name"].partition("-")[0] for pod in listed["items"]}

        subprocess.run([*kubectl, "version"], check=True)
        strictly = ["--validate=strict", "--warnings-as-errors"]
        subprocess.run(
            [*kubectl, "apply", *strictly, "-k", ROOT / "k8s/overlays/tryout"], check=True
        )
        # The security level is enforced on pods, which only the controllers make.
        wait_until(lambda: pods() == WORKLOADS, "a pod of every workload to be admitted")
        print(f"Admitted: {', '.join(sorted(WORKLOADS))}.")
        plain = subprocess.run([*kubectl, "run", "plain", "--image=newsift"], capture_output=True)
        if b'violates PodSecurity "restricted' not in plain.stderr:
            raise SystemExit("The namespace does not enforce the restricted level.")


@contextmanager
def _control_plane(folder: Path) -> Iterator[Sequence[str]]:
    """Run etcd, the API server and the controllers on loopback. Give the kubectl command."""
    store, peer, api, controllers = (free_port() for _ in range(4))
    pem, config = _credentials(folder, api)
    store_url, peer_url = (f"http://127.0.0.1:{port}" for port in (store, peer))
    secure = {"bind-address": "127.0.0.1", "tls-cert-file": pem, "tls-private-key-file": pem}

    def server(program: str, port: int, options: dict[str, object]) -> Server:
        (folder / program).mkdir()
        flags = (f"--{name}={value}" for name, value in options.items())
        return Server(folder / program, port, [str(PROGRAMS / program), *flags])

    etcd = {
        **dict.fromkeys(["listen-client-urls", "advertise-client-urls"], store_url),
        **dict.fromkeys(["listen-peer-urls", "initial-advertise-peer-urls"], peer_url),
        "initial-cluster": f"default={peer_url}",
    }
    api_server = {
        **secure,
        **dict.fromkeys(["service-account-key-file", "service-account-signing-key-file"], pem),
        "secure-port": api,
        "advertise-address": "127.0.0.1",
        "endpoint-reconciler-type": "none",
        "etcd-servers": store_url,
        "token-auth-file": folder / "tokens.csv",
        "service-account-issuer": "https://127.0.0.1",
    }
    manager = {**secure, "secure-port": controllers, "kubeconfig": config, "leader-elect": "false"}
    kubectl = [str(PROGRAMS / "kubectl"), f"--kubeconfig={config}", f"--cache-dir={folder}"]

    def ready() -> bool:
        return not subprocess.run(
            [*kubectl, "get", "--raw=/readyz"], capture_output=True
        ).returncode

    with (
        running(server("etcd", store, {**etcd})),
        running(server("kube-apiserver", api, {**api_server})),
    ):
        wait_until(ready, "the API server")
        with running(server("kube-controller-manager", controllers, manager)):
            yield kubectl


def _credentials(folder: Path, api_port: int) -> tuple[Path, Path]:
    """Write a certificate with its key, and the kubeconfig of an administrator."""
    authority, token = trustme.CA(), secrets.token_hex()
    pem, ca, config = folder / "server.pem", folder / "ca.pem", folder / "kubeconfig"
    authority.cert_pem.write_to_path(str(ca))
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(str(pem))
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    cluster = {"server": f"https://127.0.0.1:{api_port}", "certificate-authority": str(ca)}
    context = {"cluster": "local", "user": "admin", "namespace": "newsift"}
    entries = {
        "clusters": [{"name": "local", "cluster": cluster}],
        "users": [{"name": "admin", "user": {"token": token}}],
        "contexts": [{"name": "local", "context": context}],
    }
    config.write_text(json.dumps({"current-context": "local", **entries}))
    return pem, config
