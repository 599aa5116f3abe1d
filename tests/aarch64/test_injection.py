"""What differs on aarch64. `scripts/test-wheel aarch64` runs this."""

import sys


def test_attaching_to_a_process_before_3_14_says_why_it_cannot_and_does_no_harm(debug):
    # Only the adapter is emulated: from outside, an emulated Python shows no code but qemu's.
    assert sys.version_info < (3, 14)
    process = debug.start(sys.executable, "-uc", "print('ready'); input(); print('unharmed')")
    process.read_until("ready")
    command = debug.start(*debug.command, "--listen", "0", "--pid", process.pid)
    assert command.finish() == 1
    assert "on this processor, attaching needs Python 3.14 or later" in command.err
    print(file=process.stdin, flush=True)
    assert (process.finish(), process.out) == (0, "unharmed\n")
