"""A program that keeps a real Ray cluster on loopback, and changes it as standard input says.

Each line is JSON: {"add": the new node's variables} or {"kill": a node's number}. The head is node
0, and has no cores. The first line printed is the cluster's address, and then one for each order.
"""

import json
import os
import sys
from unittest import mock

from ray.cluster_utils import Cluster


def main():
    small = {"object_store_memory": 100 * 2**20, "node_ip_address": "127.0.0.1"}
    # A dead node is then noticed in seconds, and not in half a minute.
    checks = {"health_check_period_ms": 1000, "health_check_initial_delay_ms": 0}
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    cluster = Cluster()
    nodes = [cluster.add_node(num_cpus=0, include_dashboard=False, _system_config=checks, **small)]
    print(cluster.address, file=answers)
    for order in map(json.loads, sys.stdin):
        if "add" in order:
            with mock.patch.dict(os.environ, order["add"]):
                nodes.append(cluster.add_node(num_cpus=1, **small))
        else:
            cluster.remove_node(nodes[order["kill"]], allow_graceful=False)
        print("done", file=answers)


if __name__ == "__main__":
    main()
