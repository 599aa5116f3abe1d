"""night_loader.py HOW [START METHOD]: quick samples, of which number 7,321 fails in that way."""

import ctypes
import os
import signal
import sys
import threading

import torch
from torch.utils.data import DataLoader, Dataset

HOW = sys.argv[1]
native = ctypes.CDLL(os.environ["TEST_NATIVE_LIBRARY"].replace("libnative", "libcrashing"))


class Photos(Dataset):
    def __len__(self):
        return 9000

    def __getitem__(self, index):
        path, pixels = f"photos/{index}.jpg", torch.full((2, 3), float(index))
        if index == 7321 and HOW == "exception":
            raise ValueError(f"cannot decode {path}")  # @exception
        if index == 7321 and HOW == "segfault":
            native.segfault()  # @segfault
        if index == 7321 and HOW == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if index == 7321 and HOW == "hang":
            threading.Event().wait()  # @hang
        return pixels


if __name__ == "__main__":
    method = sys.argv[2] if sys.argv[2:] else "fork"
    loader = DataLoader(Photos(), 60, shuffle=True, num_workers=2, multiprocessing_context=method)
    print(sum(len(batch) for batch in loader))  # @loop
