"""A real Ray cluster of two one-core nodes, which speaks to nothing but loopback."""

import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

NODES = 2


class Cluster(NamedTuple):
    address: str
    environment: dict[str, str]
    """For whoever joins it."""
    pid: int
    """Of the process from which all of the cluster's descend."""


@contextlib.contextmanager
def local_cluster() -> Iterator[Cluster]:
    # Not a test's own folder, whose path is too long for a socket.
    with tempfile.TemporaryDirectory(prefix="ray") as folder:
        # Without this file in its home, a head asks three clouds' metadata services where it
        # runs, even with usage reporting off.
        Path(folder, "ray_bootstrap_config.yaml").write_text("{}\n")
        environment = os.environ | {
            "HOME": folder,
            "RAY_TMPDIR": folder,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "",  # or it reports, once, that it will not report
            # On any system, this takes loopback for the node's address. Ray would otherwise
            # find that by aiming a socket at a public name server.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_OVERRIDE_RESOURCES": '{"TPU": 0}',  # a TPU would be looked up as well
        }
        environment.pop("RAY_ADDRESS", None)
        with subprocess.Popen(
            [sys.executable, "-P", __file__],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process:
            address = process.stdout.readline().strip()
            if not address.startswith("127.0.0.1:"):
                raise RuntimeError(f"Ray did not start on loopback: {address!r}")
            yield Cluster(address, environment, process.pid)


def main() -> None:
    """Print the address, and run until standard input closes."""
    from ray.cluster_utils import Cluster as Nodes

    nodes = Nodes()
    try:
        for _ in range(NODES):
            nodes.add_node(num_cpus=1, include_dashboard=False, node_ip_address="127.0.0.1")
        print(nodes.address, flush=True)
        sys.stdin.read()
    finally:
        nodes.shutdown()


if __name__ == "__main__":
    main()
