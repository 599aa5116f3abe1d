import helpers


def callback(index):
    helpers.wait_at_gate()  # @callback


helpers.call_on_one_thread(callback)
