// Draws the bars of charts.py. It is inlined as it stands, so its types are in comments.

/** @typedef {[row: number, start: number, end: number, colour: string, label: string, detail: string]} Bar */
/** @typedef {{ rows: string[], bars: Bar[] }} Chart */
/** @typedef {import("echarts").CustomSeriesRenderItem} RenderItem */
/* global document, getComputedStyle, matchMedia, MutationObserver, ResizeObserver, window */

const { echarts: library } = /** @type {{ echarts: typeof import("echarts") }} */ (
  /** @type {unknown} */ (window)
);
const ROW_PIXELS = 22;
const AXIS_PIXELS = 62;
const NARROWEST_LABEL_PIXELS = 30;

/** The colours of style.css in the present theme. @returns {(name: string) => string} */
function palette() {
  /** @type {Map<string, string>} */
  const known = new Map();
  return (name) => {
    if (!known.has(name)) {
      const probe = document.body.appendChild(document.createElement("i"));
      probe.style.color = `var(--${name})`;
      known.set(name, getComputedStyle(probe).color);
      probe.remove();
    }
    return known.get(name) ?? "";
  };
}

/** @param {Bar[]} bars @param {(name: string) => string} colour @returns {RenderItem} */
function renderer(bars, colour) {
  return ({ dataIndex, coordSys }, api) => {
    const [row, start, end, fill, label] = /** @type {Bar} */ (bars[dataIndex]);
    const area = /** @type {{ type: string, x: number, width: number }} */ (coordSys);
    const [from = 0, middle = 0] = api.coord([start, row]);
    const [to = 0] = api.coord([end, row]);
    const x = Math.max(from, area.x);
    const width = Math.min(to, area.x + area.width) - x;
    const text = width < NARROWEST_LABEL_PIXELS ? "" : label;
    const height = ROW_PIXELS - 2;
    return {
      type: "rect",
      shape: { x, y: middle - height / 2, width: width > 3 ? width - 1 : width, height },
      style: { fill: colour(fill) },
      textConfig: { position: "insideLeft", distance: 3 },
      textContent: {
        type: "text",
        style: { text, fill: colour("on-bar"), width: width - 6, overflow: "truncate" },
      },
    };
  };
}

/** An element, since ECharts would take a string for HTML. @param {Bar | undefined} bar */
function tooltip(bar) {
  const box = document.createElement("div");
  box.className = "tooltip";
  box.textContent = bar ? `${bar[4]}\n${bar[5]}` : "";
  return box;
}

/** @param {HTMLElement} box @param {Chart} chart @param {boolean} isTimeline */
function draw(box, { rows, bars }, isTimeline) {
  const bottom = isTimeline ? AXIS_PIXELS : 0;
  box.style.height = `${rows.length * ROW_PIXELS + bottom}px`;
  const chart = library.init(box);
  const zoom = /** @type {const} */ ({ filterMode: "weakFilter", showDetail: false });
  const paint = () => {
    const colour = palette();
    chart.setOption({
      animation: false,
      grid: { top: 0, bottom, left: 0, right: isTimeline ? 16 : 0 },
      tooltip: {
        confine: true,
        backgroundColor: colour("page"),
        borderColor: colour("rule"),
        formatter: (/** @type {{ dataIndex: number }} */ it) => tooltip(bars[it.dataIndex]),
      },
      xAxis: {
        show: isTimeline,
        min: "dataMin",
        max: "dataMax",
        axisLabel: {
          formatter: "{value} s",
          color: colour("dim"),
          showMinLabel: false,
          showMaxLabel: false,
        },
        splitLine: { lineStyle: { color: colour("rule") } },
      },
      yAxis: {
        type: "category",
        data: rows.map((_, row) => row),
        inverse: true,
        show: isTimeline,
        axisLine: { show: false },
        axisLabel: {
          formatter: (/** @type {string} */ row) => rows[Number(row)],
          color: colour("text"),
          interval: 0,
          width: 220,
          overflow: "truncate",
        },
      },
      dataZoom: [
        { type: "inside", disabled: !isTimeline, ...zoom },
        {
          type: "slider",
          show: isTimeline,
          showDataShadow: false,
          height: 18,
          bottom: 8,
          borderColor: colour("rule"),
          ...zoom,
        },
      ],
      series: {
        type: "custom",
        renderItem: renderer(bars, colour),
        encode: { y: 0, x: [1, 2] },
        data: bars.map((bar) => bar.slice(0, 3)),
      },
    });
  };
  paint();
  chart.on("click", ({ dataIndex }) => {
    const [, startValue, endValue] = /** @type {Bar} */ (bars[dataIndex]);
    if (!isTimeline) chart.dispatchAction({ type: "dataZoom", startValue, endValue });
  });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paint);
  new MutationObserver(paint).observe(document.body, { attributeFilter: ["class"] });
  new ResizeObserver(() => chart.resize()).observe(box);
}

/** @type {Record<string, Chart>} */
const charts = JSON.parse(document.getElementById("data")?.textContent ?? "{}");
for (const [name, chart] of Object.entries(charts)) {
  const box = document.getElementById(name);
  if (box) draw(box, chart, name === "timeline");
}
