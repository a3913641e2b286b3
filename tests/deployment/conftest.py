import json
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support import missing
from tools.cluster import clean_environment
from tools.deployment_tools import find


@pytest.fixture(scope="session")
def root(pytestconfig) -> Path:
    return pytestconfig.rootpath


@pytest.fixture(scope="session")
def command_for():
    return lambda name: find(name) or missing(f"{name}, with `python -m tools.deployment_tools`,")


@pytest.fixture(scope="session")
def tool(root, command_for):
    """Run a program in the repository's root, and give its output."""

    def run(name, *arguments):
        command = [*command_for(name), *map(str, arguments)]
        env = clean_environment()
        done = subprocess.run(command, cwd=root, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def compose(tool):
    return json.loads(tool("docker-compose", "config", "--format", "json"))["services"]


@pytest.fixture(scope="session")
def kustomize(tool):
    def build(folder):
        resources = yaml.safe_load_all(tool("kubectl", "kustomize", folder))
        return {(each["kind"], each["metadata"]["name"]): each for each in resources}

    return build
