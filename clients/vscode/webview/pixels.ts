/** From the adapter's numbers to colours and counts. Knows no DOM. */

import type { Image } from "../src/image/protocol";

export type Colour = readonly [red: number, green: number, blue: number];

export const NAN_COLOUR: Colour = [255, 0, 255];
export const INF_COLOUR: Colour = [0, 255, 255];

/** The values that are drawn darkest and brightest. */
export interface Range {
  low: number;
  high: number;
}

/** One array of `[height, width, channels]` for each tile. */
export function decodeTiles({ pixels, count, height, width, channels }: Image): Float32Array[] {
  const bytes = Uint8Array.from(atob(pixels), (character) => character.charCodeAt(0));
  const values = new Float32Array(bytes.buffer);
  const size = height * width * channels;
  return Array.from({ length: count }, (_, i) => values.subarray(i * size, (i + 1) * size));
}

/**
 * uint8, and data within 0..1, is drawn on its usual scale, so that a dark image looks dark. Anything
 * else, such as a normalized image, is stretched from its minimum to its maximum.
 */
export function rangeOf(
  { dtype, minimum, maximum }: Pick<Image, "dtype" | "minimum" | "maximum">,
  stretch: boolean,
): Range {
  const [low, high] = [minimum ?? 0, maximum ?? 1];
  if (!stretch && dtype === "uint8") return { low: 0, high: 255 };
  if (!stretch && low >= 0 && high <= 1) return { low: 0, high: 1 };
  return low < high ? { low, high } : { low: low - 0.5, high: high + 0.5 };
}

/** RGBA bytes. A pixel with NaN or an infinity in any channel gets a marker's colour. */
export function paint(tile: Float32Array, channels: number, { low, high }: Range) {
  const rgba = new Uint8ClampedArray((tile.length / channels) * 4);
  const level = (value = high) => ((value - low) / (high - low)) * 255;
  for (let from = 0, to = 0; from < tile.length; from += channels, to += 4) {
    const pixel = tile.subarray(from, from + channels);
    if (pixel.every(Number.isFinite)) {
      const [red, green = red, blue = red, alpha] = pixel;
      rgba.set([level(red), level(green), level(blue), level(alpha)], to);
    } else {
      rgba.set([...(pixel.some(Number.isNaN) ? NAN_COLOUR : INF_COLOUR), 255], to);
    }
  }
  return rgba;
}

/** How many finite values fall in each of `bins` equal parts of the range. */
export function histogram(tiles: Float32Array[], { low, high }: Range, bins: number): number[] {
  const counts = new Array<number>(bins).fill(0);
  for (const tile of tiles) {
    for (const value of tile) {
      if (!Number.isFinite(value)) continue;
      const position = Math.floor(((value - low) / (high - low)) * bins);
      const bin = Math.max(0, Math.min(bins - 1, position));
      counts[bin] = (counts[bin] ?? 0) + 1;
    }
  }
  return counts;
}
