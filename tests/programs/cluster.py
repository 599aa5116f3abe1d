"""Runs a cluster of one worker, with no debugger, until its input closes."""

import sys


def run_dask():
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=1, **options) as cluster:
        print("address", cluster.scheduler_address, flush=True)
        sys.stdin.read()


def run_ray():
    import ray

    options = {"include_dashboard": False, "object_store_memory": 80 << 20}
    cluster = ray.init(num_cpus=1, _temp_dir=sys.argv[2], **options)
    print("address", cluster.address_info["gcs_address"], flush=True)
    sys.stdin.read()
    ray.shutdown()


if __name__ == "__main__":
    {"dask": run_dask, "ray": run_ray}[sys.argv[1]]()
