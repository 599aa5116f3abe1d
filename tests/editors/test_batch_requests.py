"""The requests behind the buttons that leave a sample out and fetch a batch again."""

import pytest
from harness import RequestError

PROGRAM = """\
import torch

class Numbers(torch.utils.data.Dataset):
    def __len__(self):
        return 4
    def __getitem__(self, index):
        return index  # @fetch

def collate(batch):
    return batch  # @collate

loader = torch.utils.data.DataLoader(Numbers(), 3, collate_fn=collate, num_workers=1)
print(list(loader))  # @outside
"""


def test_a_batch_offers_only_what_can_be_done(debug):
    at_sample = {"at": "fetch", "condition": "index == 1"}
    job = debug.launch(debug.write("numbers_.py", PROGRAM), ["outside", at_sample, "collate"])
    stops = job.stops()

    def offer(stop):
        body = job.request("dapdbg/batch", threadId=stop.thread)
        return [body[key] for key in ("samples", "current", "canLeaveOut", "canFetchAgain")]

    assert offer(next(stops)) == [[], None, False, False]

    stop = next(stops)
    assert offer(stop) == [["0", "1", "2"], 1, True, True]
    job.request("dapdbg/fetchAgain", threadId=stop.thread)
    stop = next(stops)
    assert stop.mark == "fetch"
    job.request("dapdbg/leaveOut", threadId=stop.thread)

    stop = next(stops)
    assert offer(stop) == [["0", "2"], None, True, True]
    with pytest.raises(RequestError, match="one of the 2 samples"):
        job.request("dapdbg/leaveOut", threadId=stop.thread)
    job.request("dapdbg/leaveOut", threadId=stop.thread, place=0)

    assert [offer(stop)[2:] for stop in stops] == [[False, True]] * 2
    assert (job.finish(), job.stdout) == (0, "[[2], [3]]\n")
