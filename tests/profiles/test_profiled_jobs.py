"""Profiles of real work, and of large jobs. `make test-profiles` runs these."""

import pytest
from harness import PROGRAMS
from harness.network import go_offline
from harness.profiles import SCREEN_ROWS, Profile, Server

PROGRAM = PROGRAMS / "profiled_loaders.py"


@pytest.mark.parametrize(
    ("module", "job"),
    [
        ("torchvision", ("photos", 1, 20)),
        ("torchvision", ("photos", 2, 20)),
        ("datasets", ("tokenization", 20)),
    ],
    ids=["transforms", "transforms.v2", "tokenization"],
)
def test_shares_agree_with_timing_each_step(debug, module, job):
    server = Server(debug, module, "real_transforms", env=go_offline(debug))
    profile = server.profile("real_transforms", *job)
    steps = [step for step in profile.loaders[0]["steps"] if step["kind"] != "send"]
    total = sum(step["seconds"] for step in steps)
    shares = {step["name"]: step["seconds"] / total for step in steps}
    print(profile.text)
    for name, share in profile.result.items():
        print(f"{name:40} {share:6.1%} timed, {shares.get(name, 0):6.1%} profiled")
    found = {name: shares.get(name, 0) for name in profile.result}
    assert found == pytest.approx(profile.result, abs=0.05)


def test_pages_that_are_copied_after_the_fork_are_told_from_a_leak(debug):
    profile = Profile(debug, PROGRAMS / "slow_loaders.py", "copies", 12).finish()
    assert profile.findings[0]["cause"] == "copies", profile.text


def test_ranks_under_torchrun(debug):
    environment = go_offline(debug) | {"GLOO_SOCKET_IFNAME": "lo"}
    torchrun = [debug.python, "-m", "torch.distributed.run", "--nproc-per-node", 2]
    words = ["--", *torchrun, "--master-addr", "127.0.0.1", PROGRAM, "under_torchrun"]
    profile = Profile(debug, *words, env=environment).finish()
    print(profile.text)
    assert [loader["rank"] for loader in profile.loaders] == [1, 0]
    assert "Rank 1 straggles" in profile.text


@pytest.mark.parametrize("context", ["spawn", "forkserver"])
def test_workers_that_are_not_forks(debug, context):
    profile = Profile(debug, PROGRAM, "own_list", context).finish()
    (loader,) = profile.loaders
    assert "Listed.steps[1] <lambda>" in [step["name"] for step in loader["steps"][:2]]
    assert [worker["batches"] for worker in loader["workers"]] == [8, 7]
    assert "pipeline.sample ==" in loader["slowestSamples"][0]["breakpoint"]


def test_lightnings_profilers_keep_their_reports(debug):
    server = Server(debug, "lightning", env=go_offline(debug))
    profile = server.profile("profiled_loaders", "under_lightning")
    simple, advanced, of_torch = profile.result
    assert "train_dataloader_next" in simple and "function calls" in advanced
    assert "ProfilerStep" in of_torch
    assert [loader["steps"][0]["name"] for loader in profile.loaders] == ["nap"] * 3


def test_256_workers(debug):
    profile = Server(debug, "profiled_loaders").profile("profiled_loaders", "crowd", 256)
    print(profile.text)
    (loader,) = profile.loaders
    assert [worker["batches"] for worker in loader["workers"]] == [2] * 256
    assert loader["steps"][0]["name"] == "nap"
    assert len(profile.text.splitlines()) <= SCREEN_ROWS
