/** The image panel's script. Text from the program reaches the page only by `textContent`. */

import type { FromViewer, Image, ToViewer } from "../src/image/protocol";
import * as pixels from "./pixels";

declare function acquireVsCodeApi(): { postMessage(message: FromViewer): void };

const HISTOGRAM_BINS = 64;
// In CSS pixels.
const HEIGHT_BELOW_GRID = 144;
const MIN_GRID_HEIGHT = 120;
const MIN_TILE_WIDTH = 16;

const extension = acquireVsCodeApi();
const layout = element("layout") as HTMLSelectElement;
const stretch = element("stretch") as HTMLInputElement;

function element(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

function setText(id: string, text: string): void {
  element(id).textContent = text;
}

function format(value: number): string {
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(4)));
}

function show(image: Image): void {
  const { dtype, shape, minimum, maximum } = image;
  const extremes =
    minimum === null || maximum === null ? "" : `  min ${format(minimum)}  max ${format(maximum)}`;
  setText("summary", `${dtype}[${shape.join(", ")}]${extremes}`);
  setText("nan", image.nan ? `${image.nan} NaN` : "");
  setText("inf", image.inf ? `${image.inf} inf` : "");
  setText("note", omissions(image));
  setText("pixel", "");
  layout.replaceChildren(...image.layouts.map((name) => new Option(name)));
  layout.value = image.layout;

  const tiles = pixels.decodeTiles(image);
  const draw = () => {
    const range = pixels.rangeOf(image, stretch.checked);
    drawTiles(image, tiles, range);
    drawHistogram(tiles, range);
  };
  stretch.onchange = draw;
  draw();
  window.onresize = () => {
    arrangeTiles(image);
  };
  arrangeTiles(image);
}

function omissions({ count, total, step }: Image): string {
  const notes = [];
  if (count < total) notes.push(`The first ${count} of ${total} tiles.`);
  if (step > 1) notes.push(`Reduced ${step} times; every NaN and inf is still marked.`);
  return notes.join(" ");
}

function drawTiles(image: Image, tiles: Float32Array[], range: pixels.Range): void {
  const { width, height, channels, step } = image;
  const canvases = tiles.map((tile, index) => {
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    const rgba = pixels.paint(tile, channels, range);
    canvas.getContext("2d")?.putImageData(new ImageData(rgba, width, height), 0, 0);
    canvas.onmousemove = ({ offsetX, offsetY }) => {
      const cell = (fraction: number, size: number) =>
        Math.max(0, Math.min(size - 1, Math.floor(fraction * size)));
      const x = cell(offsetX / canvas.clientWidth, width);
      const y = cell(offsetY / canvas.clientHeight, height);
      const start = (y * width + x) * channels;
      const values = Array.from(tile.subarray(start, start + channels), format).join(", ");
      setText("pixel", `tile ${index}, row ${y * step}, column ${x * step}: ${values}`);
    };
    return canvas;
  });
  element("tiles").replaceChildren(...canvases);
}

/** Makes the tiles as large as they can be with the histogram still in sight. */
function arrangeTiles({ count, width, height }: Image): void {
  const grid = element("tiles");
  const room = Math.max(MIN_GRID_HEIGHT, innerHeight - grid.offsetTop - HEIGHT_BELOW_GRID);
  const widthWith = (columns: number) =>
    Math.min(grid.clientWidth / columns, (room / Math.ceil(count / columns)) * (width / height));
  const best = Math.max(...Array.from({ length: count }, (_, i) => widthWith(i + 1)));
  grid.style.setProperty("--tile-width", `${Math.max(MIN_TILE_WIDTH, Math.floor(best))}px`);
}

function drawHistogram(tiles: Float32Array[], range: pixels.Range): void {
  const counts = pixels.histogram(tiles, range, HISTOGRAM_BINS);
  const tallest = Math.max(1, ...counts);
  const edge = (bin: number) =>
    format(range.low + ((range.high - range.low) * bin) / counts.length);
  const bars = counts.map((count, bin) => {
    const bar = document.createElement("div");
    bar.style.height = count ? `max(1px, ${(100 * count) / tallest}%)` : "0";
    bar.title = `${edge(bin)} to ${edge(bin + 1)}: ${count}`;
    return bar;
  });
  element("histogram").replaceChildren(...bars);
  setText("low", format(range.low));
  setText("high", format(range.high));
}

window.addEventListener("message", ({ data }: MessageEvent<ToViewer>) => {
  setText("expression", data.expression);
  setText("error", "error" in data ? data.error : "");
  // The last good image stays, dimmed: a step often leaves the variable's scope for a moment.
  element("image").classList.toggle("stale", "error" in data);
  if ("image" in data) {
    element("image").hidden = false;
    show(data.image);
  }
});

element("nan").style.borderColor = `rgb(${pixels.NAN_COLOUR.join()})`;
element("inf").style.borderColor = `rgb(${pixels.INF_COLOUR.join()})`;
layout.onchange = () => {
  extension.postMessage({ layout: layout.value });
};
extension.postMessage({});
