import _thread
import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor


def visit(kind):
    return kind  # @visit


async def in_task():
    visit("asyncio")
    await asyncio.to_thread(visit, "to_thread")


thread = threading.Thread(target=visit, args=("threading",), name="loader")
thread.start()
thread.join()

ended = threading.Event()
_thread.start_new_thread(lambda: (visit("_thread"), ended.set()), ())
ended.wait()

with ThreadPoolExecutor() as pool:
    pool.submit(visit, "executor").result()
asyncio.run(in_task())
