// The holder tree as a flame graph, with its root at the top.

const FLAME_ROW = 24;
const FLAME_DEEPEST = 40; // rows under the zoomed box; zooming further in shows the rest
const FLAME_NARROWEST = 0.002; // of the width
const FLAME_LABELLED = 0.025;

class Flame {
  constructor(holders, hasBase) {
    this.nodes = readHolders(holders);
    this.root = this.nodes[0];
    this.hasBase = hasBase;
    const smallestFirst = this.nodes.filter((node) => !node.isGroup).sort((a, b) => a.width - b.width);
    this.byPath = new Map(smallestFirst.map((node) => [node.path, node]));
    this.boxes = new Map();
    this.showLegend();
    if (holders.omitted > 0)
      byId("flame-help").append(`The ${format.count(holders.omitted)} smallest holders count in their parents, and have no box.`);
    byId("flame").addEventListener("keydown", (event) => this.onKey(event));
    byId("flame").addEventListener("mouseleave", () => this.describe(this.current));
    byId("reset").addEventListener("click", () => this.zoom(this.root, true));
    byId("search").addEventListener("input", (event) => this.search(event.target.value));
    byId("search").addEventListener("keydown", (event) => {
      if (event.key === "Enter" && this.found.length > 0) {
        event.preventDefault();
        this.zoom(this.found[(this.found.indexOf(this.zoomed) + 1) % this.found.length], false);
      }
    });
    this.found = [];
    this.zoom(this.root, false);
  }

  showLegend() {
    const entries = this.hasBase
      ? { hot: "grew", overhead: "unchanged", cold: "shrank" }
      : { data: "data", shared: "held jointly", unheld: "garbage, C code or threads", overhead: "code and interpreter" };
    for (const [colour, meaning] of Object.entries(entries))
      byId("flame-legend").append(make("span", {}, make("span", { class: "swatch", style: `--fill: var(--${colour})` }), meaning));
  }

  // With a base, the colour is as strong as the part of the box that is new, or that has gone.
  colour(node) {
    if (!this.hasBase) return `var(--${node.kind})`;
    const share = Math.abs(node.growth) / Math.max(1, node.width, node.width - node.growth);
    const strength = Math.round(100 * Math.sqrt(share));
    return `color-mix(in oklab, var(--${node.growth > 0 ? "hot" : "cold"}) ${strength}%, var(--overhead))`;
  }

  summary(node) {
    const parts = [`${format.bytes(node.width)}, ${format.share(node.width, this.root.width)} of all`];
    if (node.type) parts.unshift(node.count > 0 ? `${format.count(node.count)} ${node.type}` : `shared buffers of ${node.type}`);
    if (node.native) parts.push(`${format.bytes(node.native)} of it native, ${node.estimated ? "estimated" : "inferred"}`);
    if (this.hasBase) parts.push(`${format.bytesDelta(node.growth)} since the base`);
    if (node.kind === "shared") parts.push("held jointly");
    if (node.guessed) parts.push("through a guessed reference");
    return parts.join(" · ");
  }

  describe(node) {
    byId("flame-detail").replaceChildren(make("code", {}, node.path), " ", make("span", { class: "muted" }, this.summary(node)));
  }

  addBox(node, left, width, row, above) {
    const native = node.native > node.size ? ", mostly native" : "";
    const label = [node.hop, " ", make("span", {}, `${node.type} ${format.bytes(node.width)}${native}`.trim())];
    const box = make(
      "button",
      {
        type: "button",
        tabindex: -1,
        class: `${above ? "above" : ""} ${node.matches ? "match" : ""}`,
        style: `left: ${100 * left}%; width: ${100 * width}%; top: ${row * FLAME_ROW}px; --fill: ${this.colour(node)}`,
        title: `${node.path}\n${this.summary(node)}`,
        click: () => this.zoom(node, true),
        mouseenter: () => this.describe(node),
        focus: () => this.select(node),
      },
      width >= FLAME_LABELLED ? label : [],
    );
    this.boxes.set(node, box);
    this.rows = Math.max(this.rows, row + 1);
  }

  addSubtree(node, left, row, lastRow) {
    const widthOf = ({ width }) => width / Math.max(1, this.zoomed.width);
    this.addBox(node, left, widthOf(node), row, false);
    if (node.above && node !== this.zoomed) return;
    for (const child of node.children) {
      if (widthOf(child) >= FLAME_NARROWEST && row < lastRow) this.addSubtree(child, left, row + 1, lastRow);
      left += widthOf(child);
    }
  }

  draw() {
    const ancestors = [];
    for (let node = this.zoomed.parent; node !== null; node = node.parent) ancestors.unshift(node);
    this.boxes.clear();
    this.rows = 0;
    ancestors.forEach((node, row) => this.addBox(node, 0, 1, row, true));
    this.addSubtree(this.zoomed, 0, ancestors.length, ancestors.length + FLAME_DEEPEST);
    byId("flame").replaceChildren(...this.boxes.values());
    byId("flame").style.height = `${this.rows * FLAME_ROW}px`;
    this.select(this.zoomed);
  }

  // Tab stops at one box only, and the arrow keys reach the others.
  select(node) {
    this.boxes.get(this.current)?.setAttribute("tabindex", -1);
    this.current = node;
    this.boxes.get(node).setAttribute("tabindex", 0);
    this.describe(node);
  }

  zoom(node, takeFocus) {
    this.zoomed = node;
    byId("reset").disabled = node === this.root;
    this.draw();
    if (takeFocus) this.boxes.get(node).focus({ preventScroll: true });
  }

  onKey(event) {
    const node = this.current;
    const siblings = node.parent?.children.filter((child) => this.boxes.has(child)) ?? [node];
    const moves = new Map([
      ["ArrowUp", node.parent],
      ["ArrowDown", node.children.find((child) => this.boxes.has(child))],
      ["ArrowLeft", siblings[siblings.indexOf(node) - 1]],
      ["ArrowRight", siblings[siblings.indexOf(node) + 1]],
    ]);
    if (event.key === "Escape") this.zoom(this.zoomed.parent ?? this.root, true);
    else if (moves.has(event.key)) this.boxes.get(moves.get(event.key))?.focus();
    else return;
    event.preventDefault();
  }

  // `found` has the matches that are under no other, so that no byte counts twice.
  search(text) {
    const wanted = text.trim().toLowerCase();
    this.found = [];
    for (const node of this.nodes.slice(1)) {
      node.matches = wanted !== "" && !node.isGroup && [node.path, node.type].some((name) => name.toLowerCase().includes(wanted));
      node.covered = node.matches || node.parent.covered;
      if (node.matches && !node.parent.covered) this.found.push(node);
    }
    // A match that has no box shows in the box that hides it.
    for (const match of this.found)
      for (let node = match.parent; node !== null; node = node.parent) node.matches ||= Boolean(node.above);
    this.found.sort((a, b) => b.width - a.width);
    const bytes = sumOf(this.found, "width");
    const result = `${format.bytes(bytes)} (${format.share(bytes, this.root.width)}) in ${format.count(this.found.length)} ` +
      (this.found.length === 1 ? "place; Enter goes there" : "places; Enter goes to each");
    byId("matches").textContent = wanted && (this.found.length > 0 ? result : "No match");
    this.draw();
  }

  // A holder's path, as a button that shows it in the graph if it is there.
  link(path) {
    const node = this.byPath.get(path);
    if (node === undefined) return make("code", {}, path);
    const click = () => {
      this.zoom(node, true);
      byId("holders").scrollIntoView();
    };
    return make("button", { type: "button", class: "plain path", title: "Show in the flame graph", click }, path);
  }
}
