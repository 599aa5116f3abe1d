"""Network namespaces that stand in for hosts. They have no route to anything but each other."""

import subprocess

from harness.client import PATIENCE


class Host:
    """With `beside`, it shares that host's user namespace, so that a cable can join the two."""

    def __init__(self, debug, name, beside=None):
        outer = [*beside.prefix, "unshare"] if beside else ["unshare", "--map-root-user"]
        script = f"hostname {name} && ip link set lo up && echo ready && exec cat"
        self._keeper = debug.start(*outer, "--net", "--uts", "sh", "-c", script)
        self._keeper.read_until("ready")
        #: Put before a command, it runs the command on this host.
        self.prefix = ["nsenter", f"--target={self._keeper.pid}", "--user", "--net", "--uts"]
        self.prefix.append("--preserve-credentials")

    def connect(self, address, other, other_address):
        """Each end of the cable is named eth0."""
        self._ip(f"link add eth0 type veth peer name eth0 netns {other._keeper.pid}")
        for host, own in ((self, address), (other, other_address)):
            host._ip(f"address add {own}/24 dev eth0")
            host._ip("link set eth0 up")

    def _ip(self, words):
        subprocess.run([*self.prefix, "ip", *words.split()], check=True, timeout=PATIENCE)
