from concurrent.futures import ThreadPoolExecutor

OFFSET = 0
names = sorted("ba", key=lambda name: name.lower())
steps = [lambda number: 12 // number]


def task(number):
    return steps[0](number) + OFFSET


def results(pool):
    for number in range(3):
        yield pool.submit(task, number).result()  # @yield


def main():
    for result in results(ThreadPoolExecutor(1)):
        print(result)  # @print
    print("end")


main()
print("over")  # @over
