"""Exits while a daemon thread waits to be let into a session."""

import socket
import sys
import threading
import time

import dapdbg


class Lingers:
    def __del__(self, sleep=time.sleep):
        sleep(0.5)  # Long enough for that thread to ask for the GIL again.


with socket.create_server(("127.0.0.1", 0)) as silent:
    threading.Thread(target=dapdbg.join, args=[silent.getsockname()], daemon=True).start()
    connection, _ = silent.accept()
connection.detach()
sys.modules["lingers"] = Lingers()
sys.exit(7)
