import multiprocessing  # @first-line
import os
import subprocess
import sys


def visit(who):
    print(who, flush=True)  # @visit


def child(method):
    visit(method)
    grandchild = multiprocessing.get_context(method).Process(
        target=visit, args=(method + " grandchild",)
    )
    grandchild.start()
    grandchild.join()


if __name__ == "__main__" and sys.argv[1:] == ["child"]:
    visit("subprocess")
elif __name__ == "__main__":
    for method in ("fork", "spawn", "forkserver"):
        process = multiprocessing.get_context(method).Process(target=child, args=(method,))
        process.start()
        process.join()
    subprocess.run([sys.executable, __file__, "child"], check=True)
    if (pid := os.fork()) == 0:
        visit("os.fork")
        os._exit(0)
    os.waitpid(pid, 0)
