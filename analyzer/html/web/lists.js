// Shows lists, the ledger, libraries and threads. Their sentences come worded as the command line has
// them.

// A section's rows, with their cells by key or else by heading.
const rowsOf = (section) =>
  section.rows.map((cells) => Object.fromEntries(section.columns.map((c, i) => [c.key ?? c.heading, cells[i]])));

const cutNote = ({ cut }) => (cut ? [note("There are more, which pyheapq lists with -n 0.")] : []);
const capitalized = (heading) => heading.slice(0, 1) + heading.slice(1).toLowerCase();

// `decorate` may give other content for a cell, from its column's key, its row and the row's number.
function sectionTable(section, decorate = () => null) {
  const columns = section.columns
    .filter(({ heading }) => heading !== null)
    .map(({ key, heading, unit, optional }) => ({
      name: key ?? heading, heading: capitalized(heading), unit: unit === "plain" ? undefined : unit, optional,
    }));
  const cells = (row, index) => columns.map(({ name }) => decorate(name, row, index) ?? row[name]);
  return tableOf(columns, rowsOf(section).map(cells));
}

// `show` makes the elements for a section's rows, which are folded away if they have a title.
function showSections(parent, sections, show = sectionTable) {
  for (const section of sections) {
    const content = [section.rows.length > 0 ? show(section) : [], cutNote(section)].flat();
    parent.append(...section.sentences.map((sentence) => note(sentence)));
    if (section.next) parent.append(note("Next: ", copyable(make("code", {}, section.next))));
    parent.append(...(section.title ? [make("details", {}, make("summary", {}, section.title), content)] : content));
  }
}

// `show` makes the elements for all the list's rows. A list that is missing stays hidden.
function showList(parent, list, show, showSection = sectionTable) {
  parent.hidden = !list;
  if (!list) return;
  showSections(parent, list.before, showSection);
  parent.append(...[list.rows.length > 0 ? show(list.rows) : [], cutNote(list)].flat());
  showSections(parent, list.after, showSection);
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
    sectionTable(section, (key, row, index) => (key === "category" ? [swatch(index), row.category] : null)),
  ];
}

// Libraries have a section of the page to themselves.
function showLedger(parent, sections, flame) {
  const linked = (key, row) => (key === "holder" ? flame.link({ name: row.holder, type: row.type }) : null);
  const show = (section) => (section.key === "rows" ? ledgerOf(section) : sectionTable(section, linked));
  showSections(parent, sections.filter(({ key }) => key !== "libraries"), show);
}

function librariesOf(rows, flame) {
  const columns = [
    { heading: "Holder" },
    { heading: "Resident", unit: "bytes" },
    { heading: "Change", unit: "bytesDelta", optional: true },
    { heading: "Library" },
    { heading: "Note", optional: true },
  ];
  const cells = ({ holder, bytes, change, file, estimated }) =>
    [flame.link(holder), bytes, change, file ?? "no known library", estimated ? "estimated" : ""];
  return tableOf(columns, rows.map(cells));
}

function showThreads(parent, list, flame) {
  const OPEN_THREADS = 3;
  const line = ({ text, retained }) =>
    retained === null
      ? make("div", {}, flame.phrase(text))
      : make("div", { class: "sized" }, make("span", {}, format.bytes(retained)), make("span", {}, flame.phrase(text)));
  const thread = ({ heading, lines, cut }, index) =>
    make(
      "details",
      { open: index < OPEN_THREADS ? "" : null },
      make("summary", {}, heading),
      make("div", { class: "lines" }, lines.map(line), cut ? make("div", {}, "...") : null),
    );
  const linked = (key, row, index) => (key === "holder" ? flame.link({ name: row.holder, id: list.groups[index] }) : null);
  showList(parent, list, (rows) => rows.map(thread), (section) => sectionTable(section, linked));
}
