// Shows what pyheapq's commands answered. An answer is a list of sections, each with sentences,
// columns and rows, so the page says what the command line says.

// A section's rows, with their cells by key or else by heading.
function rowsOf(section) {
  return (section?.rows ?? []).map((row) => ({
    ...Object.fromEntries(section.columns.map((c, i) => [c.key ?? c.heading, row.cells[i]])),
    asides: row.asides,
  }));
}

const mainSection = (answer) => answer?.find((section) => section.key === "rows");

// `special` shows the main rows. The others become tables, folded away if they have a title.
function showAnswer(parent, answer, special = tableOf) {
  for (const section of answer ?? []) {
    const isMain = section.key === "rows";
    const sentences = [...section.sentences];
    const title = !isMain && section.rows.length > 0 && sentences.at(-1)?.endsWith(":") ? sentences.pop() : null;
    const content = [
      section.rows.length > 0 ? (isMain ? special : tableOf)(section) : [],
      section.cut ? make("p", { class: "muted" }, "There are more, which pyheapq lists with -n 0.") : [],
    ].flat();
    parent.append(...sentences.map(sentenceOf));
    parent.append(...(title ? [make("details", {}, make("summary", {}, title.slice(0, -1)), content)] : content));
  }
}

function sentenceOf(sentence) {
  const [, command] = sentence.match(/^Next: (.*)$/) ?? [];
  return make("p", { class: "muted" }, command ? ["Next: ", make("code", {}, command)] : sentence);
}

const capitalized = (heading) => heading.slice(0, 1) + heading.slice(1).toLowerCase();

// `decorate` may give other content for a cell, from its heading, its row and the row's number.
function tableOf(section, decorate = () => null, without = []) {
  const rows = rowsOf(section);
  const columns = section.columns
    .map((column) => ({ ...column, name: column.key ?? column.heading }))
    .filter(({ heading }) => heading !== null && !without.includes(heading))
    .filter(({ optional, name }) => !optional || rows.some((row) => row[name]));
  const cell = (column, row, index) =>
    column.unit === "plain"
      ? make("td", {}, decorate(column.heading, row, index) ?? String(row[column.name] ?? ""))
      : numberCell(row[column.name], column.unit);
  const heading = (column) =>
    make("th", { class: column.unit === "plain" ? null : "number", scope: "col" }, capitalized(column.heading));
  const body = rows.flatMap((row, index) => [
    make("tr", {}, columns.map((column) => cell(column, row, index))),
    row.asides.length > 0 ? make("tr", {}, make("td", { colspan: columns.length }, linesOf(row.asides))) : null,
  ]);
  return make(
    "div",
    { class: "scroll" },
    make("table", {}, make("thead", {}, make("tr", {}, columns.map(heading))), make("tbody", {}, body)),
  );
}

function linesOf(lines) {
  const indent = Math.min(...lines.map((line) => line.length - line.trimStart().length));
  return make("pre", {}, lines.map((line) => line.slice(indent)).join("\n"));
}

// The holder's name, which leads to the flame graph, and what the command says of it.
function namedHolder(row, flame) {
  const start = row.HOLDER.indexOf(`${row.holder} `);
  const what = start >= 0 ? row.HOLDER.slice(start + row.holder.length).trim() : "";
  return [flame.link(row.holder), " ", make("span", { class: "muted" }, what)];
}

function findingsOf(section, flame, whole) {
  const item = (row) => {
    const grown = "size_delta" in row;
    const [bytes, native] = grown ? [row.size_delta, row.native_delta] : [row.retained, row.native];
    const write = grown ? format.bytesDelta : format.bytes;
    const mostlyNative = Math.abs(native) > Math.abs(bytes);
    const note = mostlyNative ? "native, inferred" : `${write(native)} native`;
    const share = Math.min(100, (100 * Math.abs(bytes + native)) / Math.max(1, whole));
    return make(
      "li",
      {},
      make(
        "div",
        { class: `amount ${grown ? changeClass(bytes + native) : ""}` },
        write(mostlyNative ? native : bytes),
        make("div", { class: "meter" }, make("div", { style: `width: ${share}%` })),
        Math.abs(native) > Math.abs(bytes) / 100 ? make("small", {}, note) : null,
      ),
      make("div", {}, namedHolder(row, flame), row.asides.length > 0 ? linesOf(row.asides) : null),
    );
  };
  return make("ol", { class: "findings" }, rowsOf(section).map(item));
}

function ledgerOf(section) {
  const part = (row, index) =>
    make("div", {
      class: `series-${index % 10}`,
      style: `flex-grow: ${row.bytes}`,
      title: `${row.category}: ${format.bytes(row.bytes)}`,
    });
  return [
    make("div", { class: "ledger", role: "img", "aria-label": "The table below, as a bar" }, rowsOf(section).map(part)),
    tableOf(section, (heading, row, index) => (heading === "CATEGORY" ? [swatch(index), row.category] : null)),
  ];
}

function threadsOf(section) {
  const OPEN_THREADS = 3;
  return rowsOf(section).map((row, index) =>
    make("details", { open: index < OPEN_THREADS ? "" : null }, make("summary", {}, row.THREAD), linesOf(row.asides)),
  );
}
