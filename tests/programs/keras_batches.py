import gc

import keras
import numpy


class Batches(keras.utils.PyDataset):
    def __len__(self):
        return 4

    def __getitem__(self, index):
        if index == 3:
            raise ValueError("bad batch")  # @bad
        return numpy.ones((2, 1), "f"), numpy.ones((2, 1), "f")


model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)])
model.compile("sgd", "mse")
try:
    model.fit(Batches(workers=2), verbose=0, shuffle=False)
except Exception:
    print("failed")
gc.collect()
