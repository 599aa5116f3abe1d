def work(name: str, sizes: list[int]) -> int:
    total = 0  # @first
    for turn in range(1000):
        total += turn
    return total


work("sample", [3, 224, 224])
