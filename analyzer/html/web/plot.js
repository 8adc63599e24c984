// A line for each holder of `pyheapq trend`: its size against time.

const PLOT = { height: 260, left: 70, right: 26, top: 12, bottom: 26, dotRoom: 12, narrow: 520 };

// Four or so round numbers of bytes, from 0 to at least `most`.
function sizeTicks(most) {
  const step = 2 ** Math.ceil(Math.log2(Math.max(1, most / 5)));
  return Array.from({ length: Math.ceil(Math.max(1, most) / step) + 1 }, (_, i) => i * step);
}

function drawPlot(rows, times, width) {
  const span = times.at(-1) - times[0];
  const ticks = sizeTicks(rows.flatMap((row) => row.sizes).reduce((a, b) => Math.max(a, b), 0));
  const across = (share) => PLOT.left + share * (width - PLOT.left - PLOT.right);
  const x = (i) => across(span > 0 ? (times[i] - times[0]) / span : i / (times.length - 1));
  const y = (bytes) => PLOT.top + (1 - bytes / ticks.at(-1)) * (PLOT.height - PLOT.top - PLOT.bottom);

  const grid = ticks.flatMap((bytes) => [
    makeSvg("line", { x1: across(0), x2: across(1), y1: y(bytes), y2: y(bytes) }),
    makeSvg("text", { x: PLOT.left - 8, y: y(bytes) + 4, "text-anchor": "end" }, format.bytes(bytes)),
  ]);
  const clock = (width < PLOT.narrow ? [0, 0.5, 1] : [0, 0.25, 0.5, 0.75, 1]).map((share) =>
    makeSvg("text", { x: across(share), y: PLOT.height - 6, "text-anchor": "middle" }, format.duration(share * span)),
  );
  const dot = (row, bytes, i) =>
    makeSvg("circle", { cx: x(i), cy: y(bytes), r: 3.5 },
      makeSvg("title", {}, `${row.holder.name}\n${format.bytes(bytes)} at ${format.time(times[i])}`));
  const lines = rows.map((row, index) =>
    makeSvg(
      "g",
      { class: `series-${index % 10}` },
      makeSvg("polyline", { points: row.sizes.map((bytes, i) => `${x(i)},${y(bytes)}`).join(" ") }),
      times.length * PLOT.dotRoom <= width ? row.sizes.map((bytes, i) => dot(row, bytes, i)) : [],
    ),
  );
  return [...grid, ...clock, ...lines];
}

// The plot and its legend. It is drawn anew for each width, as scaling would shrink its labels.
function plotOf(rows, times, flame) {
  const label = "The sizes of the holders in the table below, over time";
  const plot = makeSvg("svg", { class: "plot", height: PLOT.height, role: "img", "aria-label": label });
  new ResizeObserver(([{ contentRect }]) => plot.replaceChildren(...drawPlot(rows, times, contentRect.width))).observe(plot);
  const entry = (row, index) => make("span", {}, swatch(index), flame.link(row.holder));
  return [plot, make("div", { class: "legend" }, rows.map(entry))];
}
