import assert from "node:assert/strict";
import { test } from "node:test";

import { histogram, INF_COLOUR, NAN_COLOUR, paint, rangeOf } from "../webview/pixels";

const UNIT = { low: 0, high: 1 };

const painted = (values: number[], channels: number) =>
  Array.from(paint(Float32Array.from(values), channels, UNIT));

test("paints grey, RGB and RGBA", () => {
  assert.deepEqual(painted([0.2], 1), [51, 51, 51, 255]);
  assert.deepEqual(painted([1, 0, 0.2], 3), [255, 0, 51, 255]);
  assert.deepEqual(painted([1, 0, 0, 0.2], 4), [255, 0, 0, 51]);
});

test("marks a pixel with NaN or inf in any channel", () => {
  const values = [0, Infinity, NaN, -Infinity, 0, 0];
  assert.deepEqual(painted(values, 3), [...NAN_COLOUR, 255, ...INF_COLOUR, 255]);
});

test("keeps the usual scales and stretches the rest", () => {
  const range = (dtype: string, minimum: number | null, maximum: number | null, stretch = false) =>
    Object.values(rangeOf({ dtype, minimum, maximum }, stretch)).join("..");
  assert.equal(range("uint8", 3, 9), "0..255");
  assert.equal(range("uint8", 3, 9, true), "3..9");
  assert.equal(range("float32", 0.25, 0.5), "0..1");
  assert.equal(range("float32", -2, 2.5), "-2..2.5");
  assert.equal(range("float32", 7, 7), "6.5..7.5");
  assert.equal(range("float32", null, null), "0..1");
});

test("counts finite values, with the maximum in the last bin", () => {
  const tiles = [Float32Array.of(0, 0.3, NaN), Float32Array.of(1, 0.9, Infinity)];
  assert.deepEqual(histogram(tiles, UNIT, 4), [1, 1, 0, 2]);
});
