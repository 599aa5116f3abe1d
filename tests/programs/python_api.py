import subprocess
import sys
import threading

import dapdbg


def debug_from_here():
    print("before:", dapdbg.is_client_connected(), flush=True)
    dapdbg.breakpoint()
    if sys.argv[1:]:
        dapdbg.connect(int(sys.argv[1]))
    else:
        address = dapdbg.listen(0)
        assert dapdbg.listen(0) == address
        print("port", address[1], flush=True)
    dapdbg.wait_for_client()
    connected = dapdbg.is_client_connected()
    dapdbg.breakpoint()  # @call


if sys.argv[1:] == ["child"]:
    print("child")  # @child
else:
    thread = threading.Thread(target=debug_from_here)
    thread.start()
    thread.join()
    subprocess.run([sys.executable, __file__, "child"])
