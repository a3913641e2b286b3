"""python -m tools.deployment_check [image] [manifests]. With no argument, it checks both."""

import sys
import tempfile
from pathlib import Path

from tools.deployment_check.image import check_image
from tools.deployment_check.manifests import check_manifests

CHECKS = {"manifests": check_manifests, "image": check_image}


def main(names: list[str]) -> None:
    if not CHECKS.keys() >= set(names):
        sys.exit(__doc__)
    for name in names or CHECKS:
        with tempfile.TemporaryDirectory(prefix="newsift-") as folder:
            CHECKS[name](Path(folder))
        print(f"Passed: {name}.")


if __name__ == "__main__":
    main(sys.argv[1:])
