"""Joins the workers of a Ray job. RAY_ADDRESS names a cluster that is running already."""

import dapdbg
import ray


@ray.remote
def load(number):
    scale = 17 - number  # @load
    return 34 // scale  # @divide


@ray.remote
class Settings:
    def get(self, key):
        return {"scale": 17}[key]


ray.init(runtime_env=dapdbg.ray_runtime_env())
print(ray.get(load.remote(15)))
try:
    ray.get(load.remote(17))
except ZeroDivisionError:
    print("load 17 failed")
settings = Settings.remote()
try:
    ray.get(settings.get.remote("size"))
except KeyError:
    print("no size")
