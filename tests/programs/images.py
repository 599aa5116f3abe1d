"""Images of every kind that can be viewed, and values that cannot."""

import numpy as np
import tensorflow as tf
import torch
from PIL import Image

np.seterr(all="raise")

# Every value differs, so a wrong axis or stride shows: hwc[y, x, c] == 15 * y + 3 * x + c.
hwc = np.arange(2 * 5 * 3, dtype=np.uint8).reshape(2, 5, 3)
chw = torch.tensor(hwc).permute(2, 0, 1).float().requires_grad_()
batch = tf.constant(np.stack([hwc, hwc + 100]), tf.bfloat16)
picture = Image.fromarray(hwc)
palette = picture.convert("P", palette=Image.Palette.ADAPTIVE)
features = torch.arange(7, dtype=torch.float64).reshape(1, 7, 1, 1).repeat(1, 1, 2, 6)

large = np.zeros((3001, 5000), np.float32)
large += np.arange(3001, dtype=np.float32)[:, None]
large[1001, 1003], large[2999, 7], large[1, 1] = np.nan, np.inf, -5

long = np.arange(150.0).reshape(150, 1, 1, 1) * np.ones((3, 2, 2))
long[100, 2, 1, 1], long[149, 0, 0, 1] = np.nan, np.inf

freed = torch.ones(4, 4)
freed.untyped_storage().resize_(0)

graph = tf.Graph()
with graph.as_default():
    symbolic = tf.zeros((4, 4))

features.resize_(10_000)  # @images
print("unchanged")
