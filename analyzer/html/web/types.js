// The table of types. It sorts by any column, and a row opens to the type's holders.

const TYPES_AT_FIRST = 15;
const NATIVE_WORTH_A_COLUMN = 256 * 1024;
const HOLDER_FIELDS = ["name", "id", "count", "size", "native", "total", "retained", "native_retained", "added", "growth"];
// Holders of one type can be inside each other, so what they retain doesn't add up.
const ADDITIVE_FIELDS = ["count", "size", "native", "total", "added", "growth"];

const shellWord = (word) => (/^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

class TypeTable {
  constructor(types, file, hasBase, flame) {
    this.types = types;
    this.file = file;
    this.flame = flame;
    const hasNative = types.rows.some((row) => row.native >= NATIVE_WORTH_A_COLUMN);
    for (const type of types.rows) {
      type.total = type.size + type.native;
      type.holders = type.holders.map((values) => Object.fromEntries(HOLDER_FIELDS.map((key, i) => [key, values[i]])));
    }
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
    const numbers = this.columns.slice(1).map((column) => cellOf(column, values[column.key]));
    numbers[this.columns.indexOf(this.sorted) - 1]?.classList.add("sorted");
    return make("tr", attributes, make("td", { class: "text" }, name), numbers);
  }

  // Those that lead in the sorted column. Only a change has leaders at both ends.
  leaders(type) {
    const { key, unit } = this.sorted.unit ? this.sorted : { key: "total", unit: "bytes" };
    const sign = unit.endsWith("Delta") && !this.descending ? -1 : 1;
    const inOrder = [...type.holders].sort((a, b) => sign * (b[key] - a[key]) || b.total - a.total);
    return inOrder.slice(0, this.types.most_holders);
  }

  // A snapshot gathers small holders up, whatever their types, so only a scan can find their objects.
  otherHolders(isAll, type) {
    const command = `pyheapq path ${shellWord(this.file)} --type ${shellWord(type.name)}`;
    const where = isAll ? "All are in holders too small to have a name of their own." : "In other holders.";
    return [`${where} A full snapshot has their paths: `, copyable(make("code", {}, command))];
  }

  holderRows(type) {
    const leaders = this.leaders(type);
    const rest = (key) => leaders.reduce((left, holder) => left - holder[key], type[key]);
    const others = Object.fromEntries(ADDITIVE_FIELDS.map((key) => [key, rest(key)]));
    const row = (name, values) => this.row({ class: "holder-row" }, name, values);
    const rows = leaders.map((holder) => row(this.flame.link(holder), holder));
    if (others.count > 0) rows.push(row(this.otherHolders(leaders.length === 0, type), others));
    else if (rows.length === 0) rows.push(row("None is left.", others));
    return rows;
  }

  typeRows(type) {
    let holders = type.open ? this.holderRows(type) : [];
    const click = () => {
      type.open = !type.open;
      opener.setAttribute("aria-expanded", type.open);
      holders.forEach((holder) => holder.remove());
      holders = type.open ? this.holderRows(type) : [];
      row.after(...holders);
      fitTables();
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
    fitTables();
  }
}
