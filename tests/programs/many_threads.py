import threading

start = threading.Barrier(16)


def work(worker):
    start.wait()
    for turn in range(3):
        ticket = worker * 10 + turn
        ticket += 0  # @work
        ticket += 0  # @next


threads = [threading.Thread(target=work, args=(each,), name=f"w{each}") for each in range(16)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print("done")
