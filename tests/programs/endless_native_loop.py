import helpers

done = False


def advance(count):
    following = count + 1  # @advance
    return following  # @advanced


def spin(_index):
    count = 0
    print("spinning", flush=True)
    while not done:
        count = advance(count)  # @loop
        last = count  # @after


helpers.call_on_one_thread(spin)
print("done")
