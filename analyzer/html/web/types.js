// The table of types. It sorts by any column, and a row opens to the type's holders.

const TYPES_AT_FIRST = 15;
const NATIVE_WORTH_A_COLUMN = 256 * 1024;

class TypeTable {
  constructor(types, hasBase, flame) {
    this.types = types;
    this.flame = flame;
    const hasNative = types.rows.some((row) => row.native >= NATIVE_WORTH_A_COLUMN);
    for (const row of types.rows.flatMap((type) => [type, ...type.holders])) row.total = row.size + row.native;
    this.columns = [
      { key: "name", heading: "Type" },
      { key: "count", heading: "Objects", unit: "count" },
      { key: "size", heading: "Size", unit: "bytes" },
      hasNative && { key: "native", heading: "Native", unit: "bytes" },
      hasNative && { key: "total", heading: "Both", unit: "bytes" },
      { key: "retained", heading: "Retained", unit: "bytes" },
      hasNative && { key: "native_retained", heading: "Native retained", unit: "bytes" },
      hasBase && { key: "added", heading: "New objects", unit: "countDelta" },
      hasBase && { key: "growth", heading: "Growth", unit: "bytesDelta" },
    ].filter(Boolean);
    this.shown = TYPES_AT_FIRST;
    this.body = make("tbody");
    byId("type-table").append(make("thead", {}, make("tr", {}, this.columns.map((c) => this.heading(c)))), this.body);
    byId("type-filter").addEventListener("input", () => this.draw());
    byId("more-types").addEventListener("click", () => {
      this.shown *= 4;
      this.draw();
    });
    this.sort(["growth", "total", "size"].map((first) => this.columns.find(({ key }) => key === first)).find(Boolean));
  }

  heading(column) {
    const button = make("button", { type: "button", class: "plain", click: () => this.sort(column) }, column.heading);
    column.cell = make("th", { scope: "col", class: column.unit ? "number" : null }, button);
    return column.cell;
  }

  sort(column) {
    this.descending = column === this.sorted ? !this.descending : column.unit !== undefined;
    this.sorted?.cell.removeAttribute("aria-sort");
    this.sorted = column;
    column.cell.setAttribute("aria-sort", this.descending ? "descending" : "ascending");
    const { key } = column;
    const compare = (a, b) => (column.unit ? a[key] - b[key] : a[key].localeCompare(b[key], "en"));
    this.types.rows.sort((a, b) => (this.descending ? compare(b, a) : compare(a, b)));
    this.draw();
  }

  row(attributes, name, values) {
    const numbers = this.columns.slice(1).map(({ key, unit }) => numberCell(values[key], unit));
    return make("tr", attributes, make("td", {}, name), numbers);
  }

  holderRows(type) {
    const rest = (key) => type.holders.reduce((left, holder) => left - holder[key], type[key]);
    const others = Object.fromEntries(["count", "size", "native", "total", "added", "growth"].map((key) => [key, rest(key)]));
    const rows = type.holders.map((holder) => this.row({ class: "holder-row" }, this.flame.link(holder.name), holder));
    return others.count > 0 ? [...rows, this.row({ class: "holder-row" }, "in smaller holders", others)] : rows;
  }

  typeRows(type) {
    let holders = type.open ? this.holderRows(type) : [];
    const click = () => {
      type.open = !type.open;
      opener.setAttribute("aria-expanded", type.open);
      holders.forEach((holder) => holder.remove());
      holders = type.open ? this.holderRows(type) : [];
      row.after(...holders);
    };
    const opener = make("button", { type: "button", class: "plain opener", "aria-expanded": Boolean(type.open), click }, type.name);
    const row = this.row({ class: "type-row" }, opener, type);
    return [row, ...holders];
  }

  draw() {
    const wanted = byId("type-filter").value.trim().toLowerCase();
    const rows = this.types.rows.filter((type) => type.name.toLowerCase().includes(wanted));
    this.body.replaceChildren(...rows.slice(0, this.shown).flatMap((type) => this.typeRows(type)));
    byId("more-types").hidden = rows.length <= this.shown;
    const omitted = this.types.omitted > 0 ? `; ${format.count(this.types.omitted)} smaller ones are not in this report` : "";
    byId("type-count").textContent = `${format.count(Math.min(this.shown, rows.length))} of ${format.count(rows.length)} shown${omitted}`;
  }
}
