// Lines of code: stacks, allocation sites, and the writers that a watch saw.

function placeOf({ file, line, function: name, use }) {
  return `${file}:${line}${name ? ` in ${name}` : ""}${use ? ` (${use})` : ""}`;
}

function stackOf(title, { frames, more }) {
  if (frames.length === 0) return null;
  const lines = [...frames.map(placeOf), ...(more > 0 ? [`... ${counted(more, "more frame")}`] : [])];
  return make("div", { class: "stack" }, make("div", {}, title), make("div", { class: "lines" }, lines.map((line) => make("div", {}, line))));
}

// The summary alone if there is nothing under it.
function foldOf(summary, content) {
  return content.some(Boolean) ? make("details", { class: "fold" }, make("summary", {}, summary), content) : summary;
}

// All of a finding's lines, with their whole paths. Its own text has room for only a few.
function codeOf({ grown, allocated, waiting, mentioned }) {
  const stacks = [
    stackOf("The stack that added most to it, innermost first", grown),
    stackOf("Where it was allocated, innermost first", allocated),
    stackOf("Where its threads wait, innermost first", waiting),
    stackOf("The lines that name it, likely writers first", mentioned),
  ];
  return stacks.some(Boolean) ? foldOf("Lines and stacks in full", stacks) : null;
}

function sitesOf(rows) {
  const columns = [
    { heading: "Size", unit: "bytes" },
    { heading: "Blocks", unit: "count" },
    { heading: "Samples", unit: "count", optional: true },
    { heading: "Allocated at" },
  ];
  const callers = ({ stacks, stack_count: count }) => [
    ...stacks.map(({ size, stack }) => (count > 1 || stack.frames.length > 1 ? stackOf(`${format.bytes(size)} by this stack`, stack) : null)),
    count > stacks.length ? note(`And ${counted(count - stacks.length, "smaller stack")}.`) : null,
  ];
  const cells = (row) => [row.size, row.count, row.samples, foldOf(make("code", {}, placeOf(row.place)), callers(row))];
  return tableOf(columns, rows.map(cells));
}

function writersOf(rows, flame) {
  const columns = [
    { heading: "Holder" },
    { heading: "Net", unit: "countDelta" },
    { heading: "Writes", unit: "count" },
    { heading: "Watched", unit: "plain" },
    { heading: "Line" },
  ];
  const line = ({ stack, other_stacks: others }) => {
    if (stack.frames.length === 0) return "a thread with no Python code";
    const title = others > 0 ? `Of ${format.count(others + 1)} stacks, the one that changed most` : "Its stack";
    return foldOf(make("code", {}, placeOf(stack.frames[0])), [stackOf(title, stack)]);
  };
  const cells = (row) => [[row.of_references ? "references to " : "", flame.link(row.holder)], row.net, row.writes, row.watched, line(row)];
  return tableOf(columns, rows.map(cells));
}
