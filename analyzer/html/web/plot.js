// A line for each holder of `pyheapq trend`: its size against time.

const PLOT = { width: 1100, height: 260, left: 76, right: 30, top: 12, bottom: 26, mostDots: 60 };

// Four or so round numbers of bytes, from 0 to at least `most`.
function sizeTicks(most) {
  const step = 2 ** Math.ceil(Math.log2(Math.max(1, most / 5)));
  return Array.from({ length: Math.ceil(Math.max(1, most) / step) + 1 }, (_, i) => i * step);
}

function plotOf(rows, times) {
  const span = times.at(-1) - times[0];
  const ticks = sizeTicks(rows.flatMap((row) => row.sizes).reduce((a, b) => Math.max(a, b), 0));
  const across = (share) => PLOT.left + share * (PLOT.width - PLOT.left - PLOT.right);
  const x = (i) => across(span > 0 ? (times[i] - times[0]) / span : i / (times.length - 1));
  const y = (bytes) => PLOT.top + (1 - bytes / ticks.at(-1)) * (PLOT.height - PLOT.top - PLOT.bottom);

  const grid = ticks.flatMap((bytes) => [
    makeSvg("line", { x1: across(0), x2: across(1), y1: y(bytes), y2: y(bytes) }),
    makeSvg("text", { x: PLOT.left - 8, y: y(bytes) + 4, "text-anchor": "end" }, format.bytes(bytes)),
  ]);
  const clock = [0, 0.25, 0.5, 0.75, 1].map((share) =>
    makeSvg("text", { x: across(share), y: PLOT.height - 6, "text-anchor": "middle" }, format.duration(share * span)),
  );
  const dot = (row, bytes, i) =>
    makeSvg("circle", { cx: x(i), cy: y(bytes), r: 3.5 },
      makeSvg("title", {}, `${row.holder}\n${format.bytes(bytes)} at ${format.time(times[i])}`));
  const lines = rows.map((row, index) =>
    makeSvg(
      "g",
      { class: `series-${index % 10}` },
      makeSvg("polyline", { points: row.sizes.map((bytes, i) => `${x(i)},${y(bytes)}`).join(" ") }),
      times.length <= PLOT.mostDots ? row.sizes.map((bytes, i) => dot(row, bytes, i)) : [],
    ),
  );
  const label = "The sizes of the holders in the table below, over time";
  return makeSvg("svg", { class: "plot", viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": label }, grid, clock, lines);
}

function trendsOf(rows, times, flame) {
  const columns = [
    { heading: "Verdict", unit: "plain" },
    { heading: "Per hour", unit: "bytesDelta" },
    { heading: "Growth", unit: "bytesDelta" },
    { heading: "Now", unit: "bytes" },
    { heading: "Holder", unit: "plain" },
  ];
  const holder = (row, index) => [
    swatch(index),
    ...namedHolder(row, flame),
    row.native_note ? make("span", { class: "muted" }, ` (${row.native_note})`) : null,
    row.in_step ? make("div", { class: "muted" }, row.in_step) : null,
    row.grows ? make("div", { class: "muted" }, row.grows) : null,
    row.mentions ? make("div", { class: "muted" }, row.mentions) : null,
  ];
  const cells = (row, index) => [row.verdict, row.rate, row.growth, row.sizes.at(-1), holder(row, index)];
  return [plotOf(rows, times), scrollingTable(columns, rows.map(cells))];
}
