import datasets


def invert(row):
    return {"inverse": 12 // (row["x"] - 6)}  # @invert


if __name__ == "__main__":
    rows = datasets.Dataset.from_dict({"x": list(range(8))})
    print(list(rows.map(invert, num_proc=2)["inverse"]))
