"""A file that is damaged, huge or newer is refused, with the reason, and in little memory."""

import os
import struct
import zipfile

import pytest
from harness import RequestError
from harness.recordings import failure, variable, write
from harness.terminal import piped

MEBIBYTE = 1 << 20


def good(path):
    return write(path, failure()).read_bytes()


def resized(path, member, size):
    """The archive says that a member unpacks to `size` bytes."""
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.rindex(member.encode()) - 46 + 24, size)
    path.write_bytes(data)


def flipped_bit(path):
    data = bytearray(good(path))
    data[data.index(b"recording.json") + 40] ^= 1
    path.write_bytes(data)


def sparse_terabyte(path):
    path.touch()
    os.truncate(path, 1 << 40)


def other_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("manifest.json", '{"format": "another", "version": 1}')


def bomb(path):
    resized(write(path, failure(), {"zeros": b""}), "blobs/zeros", 4000 * MEBIBYTE)


def bomb_that_hides_its_size(path):
    resized(write(path, failure(), {"zeros": bytes(100 * MEBIBYTE)}), "blobs/zeros", 10)


def with_array(**array):
    array = {"blob": "sources/0", "dtype": "uint8", **array}
    return lambda path: write(path, failure([variable("x", "", array=array)]))


CASES = {
    "missing": (lambda path: None, "No such file or directory"),
    "empty": (lambda path: path.touch(), "it is empty"),
    "empty folder": (lambda path: path.mkdir(), "no file ends in .dapdbg"),
    "pipe": (os.mkfifo, "it is not a regular file"),
    "endless": (lambda path: path.symlink_to("/dev/zero"), "it is not a regular file"),
    "text": (lambda path: path.write_text("print('hello')\n" * 9), "it is not a recording"),
    "other zip": (other_zip, "it is not a recording"),
    "cut short": (lambda path: path.write_bytes(good(path)[:-30]), "its end is missing"),
    "flipped bit": (flipped_bit, "recording.json does not have the size and checksum"),
    "newer": (
        lambda path: write(path, b"?", version=2, host=[]),
        "it has format 2, and this dapdbg reads only up to format 1. Upgrade dapdbg",
    ),
    "huge": (sparse_terabyte, "too large: the file takes 1099511627776 bytes"),
    "bomb": (bomb, "too large: its content takes 4194"),
    "hidden bomb": (bomb_that_hides_its_size, "blobs/zeros does not have the size and checksum"),
    "deep": (lambda path: write(path, b"[" * 1_000_000), "more than 128 levels"),
    "many objects": (
        lambda path: write(path, b'{"processes": [' + b"{}," * 600_000 + b"{}]}"),
        "more than 500000 objects and lists",
    ),
    "many nulls": (
        lambda path: write(path, b'{"processes": [' + b"null," * 9 + b"{}]}"),
        "`processes[0]` should be a value",
    ),
    "not JSON": (lambda path: write(path, b"\x80\x04pickle"), "recording.json is not JSON"),
    "a reference for a child": (
        lambda path: write(path, failure([variable("x", "", children=[0])])),
        "`processes[1].threads[0].frames[0].scopes[0].variables[0].children[0]` should be an",
    ),
    "out of range": (
        lambda path: write(path, failure(depth=1 << 40)),
        "`depth` should be a whole number in range",
    ),
    "no blob": (with_array(blob="\x1b[2J"), r"it has no blob `\x1b[2J`"),
    "short array": (with_array(shape=[1000, 1000]), "the data of `x` does not fit its shape"),
    "overflowing shape": (with_array(shape=[1 << 62, 1 << 62]), "does not fit its shape"),
}


@pytest.mark.parametrize("case", CASES)
def test_a_bad_file_is_refused(debug, case):
    make, reason = CASES[case]
    path = debug.folder / "bad.dapdbg"
    make(path)
    process = debug.start(*debug.command, "show", path)
    assert process.finish() == 1
    assert (process.out, process.err.count("\n")) == ("", 1)
    assert str(path) in process.err and reason in process.err, process.err

    adapter = debug.adapter()
    with pytest.raises(RequestError) as error:
        adapter.request("launch", recording=str(path))
    assert f"dapdbg: {error.value}\n" == process.err
    with open(f"/proc/{adapter.process.pid}/status") as status:
        (peak,) = (int(line.split()[1]) << 10 for line in status if line.startswith("VmHWM"))
    assert peak < 90 * MEBIBYTE


def test_the_terminal_gives_the_refusal(debug):
    path = write(debug.folder / "newer.dapdbg", failure(), version=7)
    status, output = piped(debug, ["open", path])
    assert status == 1
    assert output.startswith(f"dapdbg: cannot read {path}: it has format 7")
