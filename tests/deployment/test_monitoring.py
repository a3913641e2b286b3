"""A real Prometheus scrapes the four services, and answers every query that is shipped."""

import json
import re
import signal
import subprocess
import sys
from time import monotonic, sleep

import httpx2
import pytest
import yaml
from prometheus_client.metrics import MetricWrapperBase

from newsift.demo.site import FEED_PATH, PAGES, serve_site
from newsift_shared.ops import metrics
from tools.cluster import wait_until
from tools.servers import Server, free_port


@pytest.fixture(scope="module")
def dashboard(root):
    return json.loads((root / "monitoring/grafana/dashboards/newsift.json").read_text())


@pytest.fixture(scope="module")
def rules(root):
    (group,) = yaml.safe_load((root / "monitoring/alerts.yml").read_text())["groups"]
    return group["rules"]


def test_promtool_accepts_the_configuration(tool):
    assert "rules found" in tool("promtool", "check", "config", "monitoring/prometheus.yml")


def test_each_alert_fires_when_it_should(tool, root, rules):
    cases = root / "tests/deployment/alert_cases.yml"
    assert "SUCCESS" in tool("promtool", "test", "rules", cases)
    assert all(rule["alert"] in cases.read_text() for rule in rules if "alert" in rule)


def test_the_queries_use_every_metric_and_no_other(dashboard, rules):
    offered = {
        each.describe()[0].name
        for each in vars(metrics).values()
        if isinstance(each, MetricWrapperBase)
    }
    targets = [target for panel in dashboard["panels"] for target in panel["targets"]]
    queries = " ".join(each["expr"] for each in (*targets, *rules))
    assert set(re.findall(r"(newsift_\w+?)(?:_total|_bucket)?\b", queries)) == offered


def test_grafana_is_given_the_dashboard_and_prometheus(root, compose):
    provisioning = root / "monitoring/grafana/provisioning"
    (provider,) = yaml.safe_load((provisioning / "dashboards/newsift.yml").read_text())["providers"]
    (source,) = yaml.safe_load((provisioning / "datasources/prometheus.yml").read_text())[
        "datasources"
    ]
    mounts = {each["target"]: each["source"] for each in compose["grafana"]["volumes"]}
    assert mounts[provider["options"]["path"]] == str(root / "monitoring/grafana/dashboards")
    assert source["url"] == f"http://prometheus:{compose['prometheus']['ports'][0]['target']}"


@pytest.fixture
def services(cluster):
    return cluster.start_all()


@pytest.fixture
def ask(root, command_for, services, tmp_path):
    """Query a Prometheus that has the shipped rules, but fixed targets and a faster beat."""
    config = yaml.safe_load((root / "monitoring/prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "500ms", "evaluation_interval": "1s"}
    config["rule_files"] = [str(root / "monitoring" / name) for name in config["rule_files"]]
    (job,) = config["scrape_configs"]
    del job["dns_sd_configs"]
    job["static_configs"] = [{"targets": [f"127.0.0.1:{service.port}" for service in services]}]
    (tmp_path / "prometheus.yml").write_text(yaml.safe_dump(config))
    port = free_port()
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=series"]
    command = [*command_for("prometheus"), *flags, f"--web.listen-address=127.0.0.1:{port}"]
    server = Server(tmp_path, port, command)
    server.start()

    def ask(query):
        query = query.replace("$__range", "1h").replace("$__rate_interval", "5m")
        answer = client.get("/api/v1/query", params={"query": query})
        assert answer.status_code == 200, f"{query}: {answer.text}"
        return [
            (each["metric"], float(each["value"][1])) for each in answer.json()["data"]["result"]
        ]

    try:
        with httpx2.Client(base_url=f"http://{server.address}", trust_env=False) as client:
            wait_until(lambda: client.get("/-/ready").is_success, "Prometheus")
            wait_until(lambda: len(ask("newsift_consumer_lag")) == len(services), "the scrapes")
            yield ask
    finally:
        server.stop(signal.SIGKILL)


def test_the_dashboard_and_the_alerts_follow_real_services(
    cluster, services, ask, dashboard, rules, compose, root
):
    def values(query):
        return [value for _, value in ask(query)]

    with serve_site() as site:
        cluster.newsift("sources", "add", site + FEED_PATH)
        ended = 'sum(newsift_outcomes_total{outcome="rejected"}'
        ended += ' or newsift_outcomes_total{stage="enricher", outcome="forwarded"})'
        wait_until(lambda: values(ended) == [len(PAGES)], "every page's outcome")
        wait_until(lambda: ask('newsift_sources{state="healthy"} > 0'), "the source's state")

    funnel, reasons, *others = dashboard["panels"]
    topics = ("pages", "articles", "relevant", "feed")
    counted = [len(PAGES), *(len(cluster.read(topic)) for topic in topics)]
    rejected = {json.loads(each.value())["reason"] for each in cluster.read("rejected")}

    alerts = {rule["alert"]: rule["expr"] for rule in rules if "alert" in rule}

    def shown():
        return (
            [value for target in funnel["targets"] for value in values(target["expr"])],
            {labels["reason"] for labels, _ in ask(reasons["targets"][0]["expr"])},
            [each["title"] for each in others if not all(ask(t["expr"]) for t in each["targets"])],
            [name for name, query in alerts.items() if ask(query)],
        )

    # A rate needs two scrapes, increase() extrapolates less with each further one,
    # and a scrape that takes too long hides its service's series until the next.
    expected = (counted, rejected, ["Failed enrichments per minute"], [])
    deadline = monotonic() + 90
    while (found := shown()) != expected and monotonic() < deadline:
        sleep(0.2)
    assert found == expected
    wait_until(lambda: ask("newsift:accept_rate:1h"), "the recording rules")

    scalers = yaml.safe_load_all((root / "k8s/components/keda/scaled-objects.yaml").read_text())
    asked = next(each for each in scalers if "triggers" in each["spec"])["spec"]["triggers"][0]
    answer = services[0].get(asked["metadata"]["url"].partition(":8000")[2])
    assert re.findall(r"(?m)^\w+", answer) == [asked["metadata"]["valueLocation"]]

    enricher = services[-1]
    check = compose["enricher"]["healthcheck"]["test"][-1].replace("8000", str(enricher.port))
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
    enricher.process.kill()
    wait_until(lambda: ask('ALERTS{alertname="NewsiftStageDown", stage="enricher"}'), "the alert")
