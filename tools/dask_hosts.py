"""Train on a Dask cluster of five hosts, and require the local models.

    python tools/dask_hosts.py

The hosts are network namespaces: a scheduler, a client and three workers, each with an address of
its own. The bridge that joins them lies in a sixth, and none has a route out. All are removed at
the end. It needs Linux, root, iproute2 and the package's "test" extra.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

WORKERS = {f"worker{number}": f"10.77.0.{10 + number}" for number in range(3)}
HOSTS = {"scheduler": "10.77.0.1", "client": "10.77.0.2", **WORKERS}
SCHEDULER = f"tcp://{HOSTS['scheduler']}:8786"
ROWS = 6000


def namespace(host: str, maker: int | None = None) -> str:
    """Its name has the id of the process that made it, so that runs cannot meet."""
    return f"adaboost-{maker or os.getpid()}-{host}"


def ip(command: str) -> None:
    subprocess.run(["ip", *command.split()], check=True, timeout=30)


def make_network(cleanup: ExitStack) -> None:
    """Every link is made inside a namespace, and so ends with it."""
    for host in ("switch", *HOSTS):
        ip(f"netns add {namespace(host)}")
        cleanup.callback(ip, f"netns delete {namespace(host)}")
    switch = f"-n {namespace('switch')}"
    ip(f"{switch} link add name br0 up type bridge")
    for host, address in HOSTS.items():
        own = namespace(host)
        ip(f"{switch} link add name {host} type veth peer name eth0 netns {own}")
        ip(f"{switch} link set dev {host} master br0 up")
        ip(f"-n {own} address add {address}/24 dev eth0")
        ip(f"-n {own} link set dev eth0 up")
        ip(f"-n {own} link set dev lo up")


def start(cleanup: ExitStack, host: str, arguments: list[str]) -> subprocess.Popen[bytes]:
    """Run Python on a host, at most until the cleanup."""
    command = ["ip", "netns", "exec", namespace(host), sys.executable, *arguments]
    process = cleanup.enter_context(subprocess.Popen(command))
    cleanup.callback(process.kill)
    return process


def start_cluster(cleanup: ExitStack) -> None:
    def serve(host: str, *arguments: str) -> None:
        address = HOSTS[host]
        own = ["--host", address, "--no-dashboard", "--dashboard-address", f"{address}:0"]
        start(cleanup, host, ["-m", "dask", *arguments, *own])

    os.environ["DASK_TEMPORARY_DIRECTORY"] = cleanup.enter_context(tempfile.TemporaryDirectory())
    os.environ["DASK_LOGGING__DISTRIBUTED"] = "error"
    serve("scheduler", "scheduler", "--port", "8786")
    for host in WORKERS:
        serve(host, "worker", SCHEDULER, "--no-nanny", "--nthreads", "1")


def compare_models(seconds: float) -> None:
    """The client's part."""
    sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
    import numpy as np
    import pandas as pd
    from dask_clusters import check
    from distributed import Client

    from adaboost_cpp import Tree
    from adaboost_cpp.dask import AdaBoostClassifier, AutoBoostClassifier, AutoBoostRegressor

    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(ROWS, 5))).add_prefix("x")
    shops, weights = rng.integers(0, 100, ROWS), rng.integers(1, 4, ROWS)
    amounts = frame.x0 * frame.x1 + np.sin(shops) + rng.normal(size=ROWS)
    frame = frame.mask(rng.random(frame.shape) < 0.05).assign(shop=[f"s{at}" for at in shops])
    fits = [
        (AdaBoostClassifier(Tree(max_depth=3), early_stopping=True, random_state=0), amounts > 0),
        (AutoBoostClassifier(random_state=0), amounts > 0),
        (AutoBoostRegressor(random_state=0), amounts),
    ]
    with Client(SCHEDULER, timeout=seconds) as client:
        client.wait_for_workers(len(WORKERS), seconds)
        print("Workers:", *sorted(client.nthreads()), flush=True)
        for model, y in fits:
            began = time.monotonic()
            check(client, model, frame, y, weights, [ROWS // 6, ROWS // 2, ROWS - 100])
            print(
                f"{type(model).__name__}: the local model, of {model.n_estimators_} trees, "
                f"in {time.monotonic() - began:.0f} s",
                flush=True,
            )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seconds", type=float, default=300, help="the most that it may take")
    parser.add_argument("--as-client", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.as_client:
        own = subprocess.check_output(["ip", "netns", "identify"], text=True).strip()
        if own != namespace("client", os.getppid()):  # Elsewhere, those addresses are not ours.
            parser.error("--as-client runs only in the namespace that this script makes")
        compare_models(options.seconds)
        return 0
    if os.geteuid() != 0 or not shutil.which("ip"):
        parser.error("making network namespaces needs root, and the ip command of iproute2")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up then too
    with ExitStack() as cleanup:
        make_network(cleanup)
        start_cluster(cleanup)
        client = start(cleanup, "client", [__file__, "--as-client", *sys.argv[1:]])
        try:
            return client.wait(options.seconds)
        except subprocess.TimeoutExpired:
            print(f"Gave up after {options.seconds:g} s.", file=sys.stderr)
            return 1


if __name__ == "__main__":
    sys.exit(main())
