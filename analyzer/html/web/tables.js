// Tables. One that is too wide for the page is stacked: each row becomes a block, and each cell has
// its heading beside it. So no column is ever out of sight.

// A column has a heading, and a unit unless it is text. A cell of numbers may have other content.
function cellOf({ heading, unit }, value) {
  const isNumber = unit !== undefined && typeof value === "number";
  const tone = isNumber && unit.endsWith("Delta") ? changeClass(value) : "";
  const content = [isNumber ? format[unit](value) : value ?? []].flat().filter((piece) => piece !== "");
  return make("td", { class: unit ? `number ${tone}` : "text", "data-heading": heading }, content);
}

// `rows` are lists of cells. An optional column is left out if all its cells are empty or zero.
function tableOf(columns, rows) {
  const isShown = columns.map(({ optional }, i) => !optional || rows.some((row) => [row[i]].flat().some(Boolean)));
  const shown = (cells) => cells.filter((_, i) => isShown[i]);
  const heading = (column) => make("th", { class: column.unit ? "number" : null, scope: "col" }, column.heading);
  const body = rows.map((row) => make("tr", {}, shown(row.map((value, i) => cellOf(columns[i], value)))));
  return make(
    "div",
    { class: "fitted" },
    make("table", {}, make("thead", {}, make("tr", {}, shown(columns.map(heading)))), make("tbody", {}, body)),
  );
}

function fitTables() {
  const frames = [...document.querySelectorAll(".fitted")];
  const scrolled = scrollY; // Measuring changes the page's height for a moment.
  frames.forEach((frame) => frame.classList.remove("stacked"));
  frames.filter((frame) => frame.scrollWidth > frame.clientWidth).forEach((frame) => frame.classList.add("stacked"));
  if (scrollY !== scrolled) scrollTo(scrollX, scrolled);
}

function keepTablesFitted() {
  let width = innerWidth; // A phone changes its height as it scrolls.
  fitTables();
  addEventListener("resize", () => {
    if (innerWidth !== width) fitTables();
    width = innerWidth;
  });
  document.addEventListener("toggle", fitTables, true);
}
