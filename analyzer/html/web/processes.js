// The processes, each under its parent. The first row is the one that the rest of the page is of.

const DEEPEST_INDENT = 6;

// Pairs of a row and its depth, with siblings in the order that they came in. Ids are used again, so
// parents can form a cycle, which is then listed from its first row.
function inTreeOrder(rows) {
  const parentOf = (row) => rows.find((other) => other !== row && other.pid === row.parent);
  const depths = new Map();
  const visit = (row, depth) => {
    if (depths.has(row)) return;
    depths.set(row, depth);
    rows.filter((child) => parents.get(child) === row).forEach((child) => visit(child, depth + 1));
  };
  const parents = new Map(rows.map((row) => [row, parentOf(row)]));
  [...rows.filter((row) => !parents.get(row)), ...rows].forEach((row) => visit(row, 0));
  return [...depths];
}

function processesOf(rows, flame) {
  const columns = [
    { heading: "Process" },
    { heading: "Private", unit: "bytes", optional: true },
    { heading: "PSS", unit: "bytes", optional: true },
    { heading: "RSS", unit: "bytes" },
    { heading: "In use", unit: "bytes", optional: true },
    { heading: "Verdict", unit: "plain", optional: true },
    { heading: "Per hour", unit: "bytesDelta", optional: true },
    { heading: "Growth", unit: "bytesDelta", optional: true },
    { heading: "What stands out", optional: true },
  ];
  const name = (row, depth) =>
    make(
      "div",
      { class: depth > 0 ? "process child" : "process", style: `--depth: ${Math.min(depth, DEEPEST_INDENT)}`, title: row.file },
      make(row === rows[0] ? "b" : "span", {}, String(row.pid)),
      row.ended ? muted(" ended") : null,
    );
  const remarks = ({ difference, trend }) => [
    difference.length > 0 ? make("div", {}, "Beyond its siblings: ", flame.phrase(difference)) : null,
    trend?.leak ? make("div", {}, "Grows steadily: ", flame.phrase(trend.leak)) : null,
  ].filter(Boolean);
  const trendCells = (trend) => (trend ? [trend.used, trend.verdict, ...growthCells(trend.rate, trend.growth)] : [null, null, null, null]);
  const cells = ([row, depth]) => [name(row, depth), row.private, row.pss, row.rss, ...trendCells(row.trend), remarks(row)];
  return [
    tableOf(columns, inTreeOrder(rows).map(cells)),
    note(`The rest of this page is of process ${rows[0].pid}, the biggest.`),
  ];
}
