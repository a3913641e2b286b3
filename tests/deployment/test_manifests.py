"""The container files build, and what they say holds for the code."""

import re
import shlex
import shutil
import tomllib
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import typer
import yaml

from newsift.cli.app import app
from newsift.cli.signals import GRACE_SECONDS
from newsift_shared.bus.kafka_clients import group_name, topic_name
from newsift_shared.runner.stage import ROUTES
from newsift_shared.settings import Settings

SERVICES = (*ROUTES, "review")


def parse(arguments):
    """Give the parameters that the real command reads from these arguments."""
    name, *rest = arguments
    import_module(f"newsift.cli.{name}")
    return typer.main.get_command(app).commands[name].make_context(name, rest).params


def settings_from(environment):
    """Fails for a variable that names no setting, or has a value that the setting refuses."""
    own = {name: value for name, value in environment.items() if name.startswith("NEWSIFT_")}
    return Settings(**{name.removeprefix("NEWSIFT_").lower(): own[name] for name in own})


def container_of(workload):
    (container,) = workload["spec"]["template"]["spec"]["containers"]
    return container


def settings_in(resources):
    (found,) = (each for (kind, _), each in resources.items() if kind == "ConfigMap")
    return settings_from(found["data"])


@pytest.fixture(scope="module")
def image(root):
    """The last stage of the Dockerfile, as instruction -> words."""
    text = (root / "Dockerfile").read_text().replace("\\\n", "").rpartition("\nFROM ")[2]
    lines = (shlex.split(line, comments=True) for line in text.splitlines())
    return {words[0]: words[1:] for words in lines if words}


@pytest.fixture(scope="module")
def base(kustomize):
    return kustomize("k8s")


@pytest.fixture(scope="module")
def tryout(kustomize):
    return kustomize("k8s/overlays/tryout")


def test_the_image_is_not_root_and_sets_real_settings(image):
    assert image["USER"] == ["10001:10001"]
    settings = settings_from(dict(pair.split("=") for pair in image["ENV"]))
    assert settings.metrics_host == "0.0.0.0"
    assert [str(settings.data_dir)] == image["WORKDIR"]
    assert "cache_dir" in parse([image["RUN"][image["RUN"].index("newsift") + 1]])


def test_the_build_sees_every_file_that_the_wheel_needs(root):
    project = tomllib.loads((root / "pyproject.toml").read_text())
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    needed = {package.split("/")[0] for package in packages}
    needed |= {"pyproject.toml", "requirements.lock", project["project"]["readme"]}
    let_in = set(re.findall(r"(?m)^!(.+)", (root / ".dockerignore").read_text()))
    assert needed <= let_in <= {path.name for path in root.iterdir()}


def test_the_lock_pins_torch_and_no_gpu_library(root):
    lock = (root / "requirements.lock").read_text()
    assert re.search(r"(?m)^torch==[\d.]+$", lock)
    assert not re.search(r"(?m)^(nvidia|cuda|triton)", lock)


@pytest.mark.parametrize("name", SERVICES)
def test_compose_runs_the_real_command_and_checks_its_port(compose, root, name):
    service = compose[name]
    parameters = parse(service["command"])
    assert parameters.get("stage", "review") == name
    assert f"http://127.0.0.1:{parameters['port']}/" in service["healthcheck"]["test"][-1]
    if name == "review":
        assert [port["target"] for port in service["ports"]] == [parameters["port"]]
    else:
        (job,) = yaml.safe_load((root / "monitoring/prometheus.yml").read_text())["scrape_configs"]
        (discovery,) = job["dns_sd_configs"]
        assert name in discovery["names"]
        assert discovery["port"] == parameters["port"]
    settings = settings_from(service["environment"])
    advertised = compose["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    assert f"INSIDE://{settings.kafka}" in advertised.split(",")
    redis = urlsplit(settings.redis.get_secret_value())
    assert compose[redis.hostname]["ports"][0]["target"] == redis.port


def test_compose_publishes_on_loopback_only_and_keeps_its_data(compose):
    assert set(compose) == {*SERVICES, "kafka", "redis", "prometheus", "grafana"}
    for name, service in compose.items():
        assert service["healthcheck"]["test"], name
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
        volumes = service.get("volumes", [])
        assert all(Path(each["source"]).exists() for each in volumes if each["type"] == "bind")
        assert name in ROUTES or any(each["type"] == "volume" for each in volumes), name


@pytest.mark.parametrize("name", SERVICES)
def test_kubernetes_runs_the_real_command_and_probes_its_port(base, image, name):
    deployment = base["Deployment", name]
    pod, container = deployment["spec"]["template"], container_of(deployment)
    parameters = parse(container["args"])
    assert parameters.get("stage", "review") == name
    assert container["ports"] == [{"name": "http", "containerPort": parameters["port"]}]
    ready = "/healthz" if name == "review" else "/readyz"
    assert container["readinessProbe"]["httpGet"] == {"path": ready, "port": "http"}
    assert container["livenessProbe"]["httpGet"] == {"path": "/healthz", "port": "http"}
    assert container["image"] == f"newsift:{version('newsift')}"
    assert set(container["resources"]["requests"]) == {"cpu", "memory"}
    assert container["securityContext"]["readOnlyRootFilesystem"]
    assert image["USER"] == ["{runAsUser}:{runAsGroup}".format(**pod["spec"]["securityContext"])]
    config_map = container["envFrom"][0]["configMapRef"]["name"]
    secrets = {each["name"]: "x" * 32 for each in container.get("env", [])}
    assert settings_from(base["ConfigMap", config_map]["data"] | secrets).kafka
    if name in ROUTES:
        assert pod["metadata"]["annotations"]["prometheus.io/port"] == str(parameters["port"])
        assert pod["spec"]["terminationGracePeriodSeconds"] > GRACE_SECONDS
        budget = base["PodDisruptionBudget", name]["spec"]
        assert budget["selector"]["matchLabels"] == pod["metadata"]["labels"]


def test_the_tryout_overlay_points_the_services_at_its_servers(tryout, compose):
    assert container_of(tryout["StatefulSet", "redis"])["args"] == compose["redis"]["command"]
    settings = settings_in(tryout)
    kafka = {
        each["name"]: each["value"] for each in container_of(tryout["StatefulSet", "kafka"])["env"]
    }
    assert kafka["KAFKA_ADVERTISED_LISTENERS"] == f"PLAINTEXT://{settings.kafka}"
    for address in map(urlsplit, (f"//{settings.kafka}", settings.redis.get_secret_value())):
        name = address.hostname.removesuffix(".newsift.svc")
        service, pod = tryout["Service", name], tryout["StatefulSet", name]["spec"]["template"]
        assert service["metadata"]["namespace"] == "newsift"
        assert service["spec"]["ports"][0]["port"] == address.port
        assert service["spec"]["selector"] == pod["metadata"]["labels"]


def test_the_documented_overlay_scales_each_stage_on_its_own_work(root, kustomize, tmp_path):
    (sample,) = re.findall(r"(?s)```yaml\n(.*?)```", (root / "docs/deployment.md").read_text())
    shutil.copytree(root / "k8s", tmp_path / "k8s")
    overlay = tmp_path / "k8s/overlays/production"
    overlay.mkdir()
    (overlay / "kustomization.yaml").write_text(sample)
    resources = kustomize(overlay)
    settings = settings_in(resources)
    for stage, (topic, _) in ROUTES.items():
        scaler = resources["ScaledObject", stage]["spec"]
        deployment = resources["Deployment", scaler["scaleTargetRef"]["name"]]
        assert container_of(deployment)["args"][:2] == ["serve", stage]
        assert container_of(deployment)["image"].startswith("registry.example.com/")
        assert scaler["maxReplicaCount"] == settings.partitions
        (trigger,) = scaler["triggers"]
        if stage == "crawler":
            url, service = urlsplit(trigger["metadata"]["url"]), resources["Service", stage]
            assert url.hostname == "{name}.{namespace}.svc".format(**service["metadata"])
            assert service["spec"]["ports"] == [
                {"name": "http", "port": url.port, "targetPort": "http"}
            ]
            labels = deployment["spec"]["template"]["metadata"]["labels"]
            assert service["spec"]["selector"].items() <= labels.items()
        else:
            assert trigger["metadata"]["consumerGroup"] == group_name(settings, stage)
            assert trigger["metadata"]["topic"] == topic_name(settings, topic)
