/** The image panel's script. Text from the program reaches the page only by `textContent`. */

import type { FromViewer, Image, ToViewer } from "../src/image/protocol";
import * as pixels from "./pixels";

declare function acquireVsCodeApi(): { postMessage(message: FromViewer): void };

const HISTOGRAM_BINS = 64;
// In CSS pixels.
const HEIGHT_BELOW_GRID = 144;
const MIN_GRID_HEIGHT = 120;
const MIN_TILE_WIDTH = 24;
const TILE_MARGIN = 6;
const CAPTION_HEIGHT = 14;
const MAX_ZOOM = 64;

const extension = acquireVsCodeApi();
const layout = element("layout") as HTMLSelectElement;
const stretch = element("stretch") as HTMLInputElement;
/** How many times larger the tiles are than the size at which all of them fit. */
let zoom = 1;

function element(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

function setText(id: string, text: string): void {
  element(id).textContent = text;
}

/** A button with no action is disabled. */
function setAction(id: string, action: (() => void) | false): void {
  Object.assign(element(id), { onclick: action || null, disabled: !action });
}

function format(value: number): string {
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(4)));
}

function show(image: Image, isLive: boolean): void {
  const { dtype, shape, minimum, maximum } = image;
  const extremes =
    minimum === null || maximum === null ? "" : `  min ${format(minimum)}  max ${format(maximum)}`;
  setText("summary", `${dtype}[${shape.join(", ")}]${extremes}`);
  const atLeast = image.scanned < 1 ? "≥" : "";
  setText("nan", image.nan ? `${atLeast}${image.nan} NaN` : "");
  setText("inf", image.inf ? `${atLeast}${image.inf} inf` : "");
  setText("note", omissions(image));
  setText("pixel", "");
  layout.replaceChildren(...image.layouts.map((name) => new Option(name)));
  layout.value = image.layout;
  layout.disabled = !isLive;
  showPaging(image, isLive);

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

function showPaging({ first, count, total, pageSize, flagged }: Image, isLive: boolean): void {
  const goTo = (tile: number) => () => {
    extension.postMessage({ first: tile - (tile % pageSize) });
  };
  const end = first + count;
  element("paging").hidden = count === total;
  setText("page", `${first}–${end - 1} of ${total}`);
  setAction("previous", isLive && first > 0 && goTo(first - 1));
  setAction("next", isLive && end < total && goTo(end));
  const elsewhere = flagged.find((tile) => tile >= end) ?? flagged.find((tile) => tile < first);
  setText("find", elsewhere === undefined ? "" : `Go to tile ${elsewhere}`);
  setAction("find", isLive && elsewhere !== undefined && goTo(elsewhere));
}

function omissions({ scanned, step }: Image): string {
  const notes = [];
  if (scanned < 1) {
    const percent = Math.floor(scanned * 100) || "<1";
    notes.push(`The figures are from ${percent}% of the values. View a slice for exact ones.`);
  }
  if (step > 1) notes.push(`Reduced ${step} times; every NaN and inf is still marked.`);
  return notes.join(" ");
}

function drawTiles(image: Image, tiles: Float32Array[], range: pixels.Range): void {
  const { width, height, channels, step } = image;
  const figures = tiles.map((tile, index) => {
    const number = image.first + index;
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
      setText("pixel", `tile ${number}, row ${y * step}, column ${x * step}: ${values}`);
    };
    const figure = document.createElement("figure");
    figure.classList.toggle("flagged", !tile.every(Number.isFinite));
    const caption = Object.assign(document.createElement("figcaption"), { textContent: number });
    figure.append(...(image.total > 1 ? [caption] : []), canvas);
    return figure;
  });
  element("tiles").replaceChildren(...figures);
}

/** With no zoom, makes the tiles as large as they can be with the histogram still in sight. */
function arrangeTiles(image: Image): void {
  const { count, width, height } = image;
  const grid = element("tiles");
  const room = Math.max(MIN_GRID_HEIGHT, innerHeight - grid.offsetTop - HEIGHT_BELOW_GRID);
  const widthWith = (columns: number) => {
    const tallest = room / Math.ceil(count / columns) - TILE_MARGIN - CAPTION_HEIGHT;
    return Math.min(grid.offsetWidth / columns - TILE_MARGIN, tallest * (width / height));
  };
  const best = Math.max(
    MIN_TILE_WIDTH,
    ...Array.from({ length: count }, (_, i) => widthWith(i + 1)),
  );
  grid.style.setProperty("--grid-height", zoom > 1 ? `${room}px` : "none");
  grid.style.setProperty("--tile-width", `${Math.floor(best) * zoom}px`);

  const zoomTo = (wanted: number) => () => {
    zoom = wanted;
    arrangeTiles(image);
  };
  setAction("zoom-out", zoom > 1 && zoomTo(zoom / 2));
  setAction("zoom-fit", zoom > 1 && zoomTo(1));
  setAction("zoom-in", zoom < MAX_ZOOM && zoomTo(zoom * 2));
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
  setText("error", data.error ?? "");
  setText("stale", data.stale ?? "");
  // The last good image stays, dimmed: a step often leaves the variable's scope for a moment.
  element("image").classList.toggle("stale", Boolean(data.stale));
  element("image").hidden = !data.image;
  if (data.image) show(data.image, !data.stale);
});

element("nan").style.borderColor = `rgb(${pixels.NAN_COLOUR.join()})`;
element("inf").style.borderColor = `rgb(${pixels.INF_COLOUR.join()})`;
layout.onchange = () => {
  extension.postMessage({ layout: layout.value, first: 0 });
};
extension.postMessage({});
