// Shows findings, threads and plain tables. Their sentences come worded as the command line has them.

// A section's rows, with their cells by key or else by heading.
const rowsOf = (section) =>
  section.rows.map((cells) => Object.fromEntries(section.columns.map((c, i) => [c.key ?? c.heading, cells[i]])));

const note = (...content) => make("p", { class: "muted" }, content);
const cutNote = ({ cut }) => (cut ? [note("There are more, which pyheapq lists with -n 0.")] : []);

// `special` shows the main rows. The others become tables, folded away if they have a title.
function showSections(parent, sections, special = tableOf) {
  for (const section of sections) {
    const table = section.rows.length > 0 ? (section.key === "rows" ? special : tableOf)(section) : [];
    const content = [table, cutNote(section)].flat();
    parent.append(...section.sentences.map((sentence) => note(sentence)));
    if (section.next) parent.append(note("Next: ", make("code", {}, section.next)));
    parent.append(...(section.title ? [make("details", {}, make("summary", {}, section.title), content)] : content));
  }
}

// `show` makes the elements for all the list's rows. A list that is missing stays hidden.
function showList(parent, list, show) {
  parent.hidden = !list;
  if (!list) return;
  showSections(parent, list.before);
  parent.append(...[list.rows.length > 0 ? show(list.rows) : [], cutNote(list)].flat());
  showSections(parent, list.after);
}

const capitalized = (heading) => heading.slice(0, 1) + heading.slice(1).toLowerCase();

// `columns` have a heading and a unit, and `rows` are lists of cells.
function scrollingTable(columns, rows) {
  const heading = (column) => make("th", { class: column.unit === "plain" ? null : "number", scope: "col" }, column.heading);
  const cell = (value, i) => (columns[i].unit === "plain" ? make("td", {}, value ?? "") : numberCell(value, columns[i].unit));
  const body = rows.map((row) => make("tr", {}, row.map(cell)));
  return make(
    "div",
    { class: "scroll" },
    make("table", {}, make("thead", {}, make("tr", {}, columns.map(heading))), make("tbody", {}, body)),
  );
}

// `decorate` may give other content for a cell, from its column's key, its row and the row's number.
function tableOf(section, decorate = () => null) {
  const rows = rowsOf(section);
  const columns = section.columns
    .filter(({ heading }) => heading !== null)
    .map((column) => ({ ...column, name: column.key ?? column.heading, heading: capitalized(column.heading) }))
    .filter(({ optional, name }) => !optional || rows.some((row) => row[name]));
  return scrollingTable(columns, rows.map((row, index) => columns.map(({ name }) => decorate(name, row, index) ?? row[name])));
}

const linesOf = (lines) => (lines.length > 0 ? make("pre", {}, lines.join("\n")) : null);

// The holder's name, which leads to the flame graph, and what it is.
const namedHolder = (row, flame) => [flame.link(row.holder), " ", make("span", { class: "muted" }, row.what)];

function detailsOf({ owners, in_step, parts, grows, allocation, mentions }, write) {
  const WIDEST_NAME = 80;
  const sizeWidth = Math.max(...parts.map(({ bytes }) => write(bytes).length));
  const nameWidth = Math.min(WIDEST_NAME, Math.max(...parts.map(({ name }) => name.length)));
  const line = ({ bytes, name, what }) => `${write(bytes).padStart(sizeWidth)}  ${name.padEnd(nameWidth)}  ${what}`;
  return linesOf([owners, in_step, ...parts.map(line), grows, allocation, mentions].filter(Boolean));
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
      make("div", {}, namedHolder(row, flame), bytes + native > 0 ? detailsOf(row, write) : null),
    );
  };
  return make("ol", { class: "findings" }, rows.map(item));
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
    tableOf(section, (key, row, index) => (key === "category" ? [swatch(index), row.category] : null)),
  ];
}

function threadsOf(rows) {
  const OPEN_THREADS = 3;
  const line = ({ text, retained }) => (retained === null ? text : `${format.bytes(retained).padStart(12)}  ${text}`);
  return rows.map(({ heading, lines, cut }, index) =>
    make(
      "details",
      { open: index < OPEN_THREADS ? "" : null },
      make("summary", {}, heading),
      linesOf([...lines.map(line), ...(cut ? ["..."] : [])]),
    ),
  );
}
