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


def go_offline(debug):
    """Has the `dapdbg` command run with no route out. Returns an environment for libraries."""
    # Without this file Ray asks cloud metadata services where it runs.
    debug.command = [*Host(debug, "localhost").prefix, *debug.command]
    debug.write("ray_bootstrap_config.yaml", "provider: {type: local}\n")
    return {
        "HOME": str(debug.folder),
        "HF_HUB_OFFLINE": "1",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
