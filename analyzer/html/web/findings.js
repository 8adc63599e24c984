// Findings, as a list and as the rows of a trend.

// The holder's name, which leads to the flame graph, and what it is.
const namedHolder = (row, flame) => [copyable(flame.link(row.holder)), " ", muted(row.what)];

// Where its bytes are, and where to look in the code.
function detailsOf(row, flame, write) {
  const line = (phrase) => (phrase.length > 0 ? make("div", {}, flame.phrase(phrase)) : null);
  const part = ({ bytes, name, what }) =>
    make("div", { class: "sized part" }, make("span", {}, write(bytes)), make("span", {}, flame.phrase(name), "  ", flame.phrase(what)));
  const { library, owners, in_step, parts, grows, allocation, mentions } = row;
  return [
    make("div", { class: "lines" }, [library, owners, in_step].map(line), parts.map(part), [grows, allocation, mentions].map(line)),
    codeOf(row.code),
  ];
}

function findingsOf(rows, flame, whole, grown) {
  const write = grown ? format.bytesDelta : format.bytes;
  const item = (row) => {
    const { bytes, native } = row;
    const share = Math.min(100, (100 * Math.abs(bytes + native)) / Math.max(1, whole));
    return make(
      "li",
      {},
      make(
        "div",
        { class: `amount ${grown ? changeClass(bytes + native) : ""}` },
        write(bytes + native),
        make("div", { class: "meter" }, make("div", { style: `width: ${share}%` })),
        row.native_note ? make("small", {}, row.native_note) : null,
      ),
      make("div", {}, make("div", { class: "title" }, namedHolder(row, flame)), bytes + native > 0 ? detailsOf(row, flame, write) : null),
    );
  };
  return make("ol", { class: "findings" }, rows.map(item));
}

// The cells for a rate and its growth. Noise has no rate, and its growth is no cause for alarm.
const growthCells = (rate, growth) => (rate === null ? [null, format.bytesDelta(growth)] : [rate, growth]);

function trendsOf(rows, times, flame) {
  const columns = [
    { heading: "Holder" },
    { heading: "Verdict", unit: "plain" },
    { heading: "Per hour", unit: "bytesDelta" },
    { heading: "Growth", unit: "bytesDelta" },
    { heading: "Now", unit: "bytes" },
  ];
  const holder = (row, index) => [
    make("div", { class: "title" }, swatch(index), namedHolder(row, flame), row.native_note ? muted(` (${row.native_note})`) : null),
    detailsOf({ ...row, parts: [] }, flame),
  ];
  const cells = (row, index) => [holder(row, index), row.verdict, ...growthCells(row.rate, row.bytes + row.native), row.sizes.at(-1)];
  return [...plotOf(rows, times, flame), tableOf(columns, rows.map(cells))];
}
