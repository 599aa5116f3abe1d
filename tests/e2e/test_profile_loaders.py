"""What `dapdbg profile` says of DataLoaders. All but the last share one import of PyTorch."""

import pytest
from harness import ANY_ONE, Debug, line_of
from harness.profiles import SCREEN_ROWS, Profile, Server

SLOW = "slow_loaders.py"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Debug(ANY_ONE, tmp_path_factory.mktemp("profiles")) as debug:
        yield Server(debug, "slow_loaders", "profiled_loaders")


def diagnose(server, cause, seconds=1.2):
    """Checks what holds of every report, and returns the loader's part and the first finding."""
    profile = server.profile("slow_loaders", "run", cause, seconds)
    (loader,) = profile.loaders
    assert loader["waitShare"] == pytest.approx(profile.result["waitShare"], abs=0.05), profile.text
    times = [step["seconds"] for step in loader["steps"]]
    assert times == sorted(times, reverse=True)
    assert len(profile.text.splitlines()) <= SCREEN_ROWS, profile.text
    print(profile.text)
    return loader, next(iter(profile.findings), None)


def test_one_slow_transform_of_several_that_share_a_call(server):
    loader, finding = diagnose(server, "shared_call")
    assert finding["cause"] == "transform"
    assert loader["steps"][0]["name"] == "Compose[2] Elastic"
    assert finding["evidence"].startswith("Compose[2] Elastic takes")


def test_slow_storage_is_not_blamed_on_the_transforms(server):
    loader, finding = diagnose(server, "storage")
    assert finding["cause"] == "storage"
    step = loader["steps"][0]
    assert step["name"] == "read (Remote.__getitem__)"
    assert step["hottest"]["frame"]["line"] == line_of(SLOW, "download")
    assert step["hottest"]["callee"] == "time.sleep"
    assert step["split"]["io"] > 4 * step["split"]["cpu"]


def test_a_few_huge_files_are_named_with_their_breakpoint(server):
    loader, finding = diagnose(server, "huge_files", 2)
    assert finding["cause"] == "outliers"
    slowest = loader["slowestSamples"][0]
    assert (slowest["sample"], slowest["source"]) in [(37, "037.bin"), (137, "137.bin")]
    assert loader["holdUp"]["share"] > 0.2
    place, condition = slowest["breakpoint"].split(", ")
    assert place.endswith(f"{SLOW}:{line_of(SLOW, 'open')}")
    assert condition == f"pipeline.sample == {slowest['sample']}"


@pytest.mark.parametrize(
    ("cause", "seconds", "found", "words"),
    [
        ("collate", 1.2, "collate", "collate takes"),
        ("huge_batches", 1.5, "transfer", "Send fewer bytes"),
        ("short_epochs", 1.5, "startup", "persistent_workers=True"),
        ("gil_in_consumer", 1.5, "gil", f"metrics holds it, at {SLOW}:{line_of(SLOW, 'hog')}"),
        ("gil_in_worker", 1.5, "gil", f"metrics holds it, at {SLOW}:{line_of(SLOW, 'hog')}"),
        ("leak", 3, "leak", "leaks memory"),
    ],
)
def test_a_planted_cause_is_the_first_finding(server, cause, seconds, found, words):
    _, finding = diagnose(server, cause, seconds)
    assert finding["cause"] == found
    assert words in finding["evidence"] + finding["advice"]


def test_a_healthy_job_gets_no_advice(server):
    loader, finding = diagnose(server, "healthy")
    assert finding is None
    assert loader["verdict"].endswith("so the loader is not the limit.")


def test_a_loader_with_no_workers_is_told_to_get_some(server):
    profile = server.profile("profiled_loaders", "no_workers")
    assert profile.loaders[0]["waitShare"] == pytest.approx(profile.result["waitShare"], abs=0.05)
    assert profile.loaders[0]["settings"]["num_workers"] == 0
    assert profile.findings[0]["settings"]["num_workers"] > 1, profile.text


def test_a_straggling_rank_is_named(server):
    profile = server.profile("profiled_loaders", "ranks")
    assert sorted(loader["rank"] for loader in profile.loaders) == [0, 1, 2]
    assert profile.loaders[0]["rank"] == 1
    assert "Rank 1 straggles" in profile.loaders[0]["verdict"]
    assert profile.loaders[0]["workers"][0]["name"] == "rank 1 · DataLoader worker 0"


def test_each_kind_of_callable_is_named_by_its_place_in_the_users_list(server):
    profile = server.profile("profiled_loaders", "own_list")
    names = {step["name"] for step in profile.loaders[0]["steps"] if step["share"] > 0.03}
    places = ["[0] <lambda>", "[1] <lambda>", "[2] Pause", "[3] compress"]
    assert names >= {f"Listed.steps{place}" for place in places}, profile.text


def test_the_sample_of_a_killed_worker_is_the_slowest(server):
    profile = server.profile("profiled_loaders", "killed_worker")
    assert profile.loaders[0]["slowestSamples"][0]["sample"] == 9


def test_other_profilers_keep_their_reports(server):
    profile = server.profile("profiled_loaders", "beside_other_profilers")
    assert profile.result == {"cProfile": 40, "torch": 11}
    assert (profile.loaders[0]["batches"], profile.loaders[0]["steps"][0]["name"]) == (10, "nap")


def test_a_loader_that_is_older_than_the_profile(debug):
    job = debug.plain("profiled_loaders.py", "endless")
    job.read_until("running")
    profile = Profile(debug, "--pid", job.pid, "--batches", 10).finish()
    (loader,) = profile.loaders
    assert loader["waitShare"] > 0.8 and loader["batches"] >= 10
    assert (loader["steps"][0]["name"], loader["settings"]["num_workers"]) == ("nap", 2)
    names = [worker["name"] for worker in loader["workers"]]
    assert names == ["DataLoader worker 0", "DataLoader worker 1"]
    assert job.poll() is None
