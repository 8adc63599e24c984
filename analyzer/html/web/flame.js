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
    this.byHolder = new Map(this.nodes.filter((node) => !node.isGroup).map((node) => [node.id, node]));
    this.addresses = new Addresses(this.nodes);
    this.search = new Search(this);
    this.boxes = new Map();
    this.showLegend();
    if (holders.omitted > 0)
      byId("flame-help").append(`The ${format.count(holders.omitted)} smallest holders count in their parents, and have no box.`);
    byId("holders").addEventListener("keydown", (event) => this.onKey(event));
    byId("flame").addEventListener("mouseleave", () => this.describe(this.current));
    byId("reset").addEventListener("click", () => this.zoom(this.root));
    addEventListener("popstate", () => this.followAddress());
    this.show(this.root);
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
    const size = `${format.bytes(node.width)}, ${format.share(node.width, this.root.width)} of all`;
    const parts = node.isGroup ? [size] : [contentsOf(node), `retains ${size}`].filter(Boolean);
    if (node.native) parts.push(`${format.bytes(node.native)} of it native, ${node.estimated ? "estimated" : "inferred"}`);
    if (this.hasBase) parts.push(`${format.bytesDelta(node.growth)} since the base`);
    if (node.kind === "shared") parts.push("held jointly");
    if (node.guessed) parts.push("through a guessed reference");
    return parts.join(" · ");
  }

  // The line is left alone if it is right already, or its button would vanish under a click.
  describe(node) {
    if (node === this.described) return;
    this.described = node;
    const path = make("code", {}, node.path);
    byId("flame-detail").replaceChildren(...(node.isGroup ? [path] : copyable(path)), " ", muted(this.summary(node)));
  }

  addBox(node, left, width, row, above) {
    const box = make(
      "button",
      {
        type: "button",
        tabindex: -1,
        class: `${above ? "above" : ""} ${this.search.matches.has(node) ? "match" : ""}`,
        style: `left: ${100 * left}%; width: ${100 * width}%; top: ${row * FLAME_ROW}px; --fill: ${this.colour(node)}`,
        title: `${node.path}\n${this.summary(node)}`,
        click: () => this.zoom(node),
        // A box that a zoom or a scroll puts under a resting pointer has not been pointed at.
        mousemove: (event) => (event.movementX || event.movementY) && this.describe(node),
        focus: () => this.select(node),
      },
      width >= FLAME_LABELLED ? [node.hop, " ", make("small", {}, captionOf(node))] : [],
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

  show(node) {
    this.zoomed = node;
    byId("reset").disabled = node === this.root;
    byId("flame-missing").hidden = true;
    this.draw();
  }

  focus() {
    this.boxes.get(this.zoomed).focus({ preventScroll: true });
  }

  // A step that Back undoes.
  zoom(node) {
    if (node !== this.zoomed) this.addresses.push(node);
    this.show(node);
    this.focus();
    this.boxes.get(node).scrollIntoView({ block: "nearest" });
  }

  // A zoom from elsewhere on the page.
  jump(node) {
    this.zoom(node);
    byId("holders").scrollIntoView();
    this.boxes.get(node).scrollIntoView({ block: "nearest" });
  }

  // Zooms as the address says, when the page opens and after Back, Forward or an edit of it. The
  // browser knows where to scroll to only if it has been at that address before.
  followAddress() {
    const { node, missing, isZoom, isNew } = this.addresses.arrive(this.zoomed);
    const hadFocus = byId("flame").contains(document.activeElement);
    this.show(node);
    if (isZoom && isNew) this.jump(node);
    else if (isZoom || hadFocus) this.focus();
    byId("flame-missing").hidden = missing === undefined;
    byId("flame-missing").textContent = missing === undefined ? "" : `This report has no box for ${missing}.`;
  }

  onKey(event) {
    if (event.target === byId("search") || event.altKey || event.ctrlKey || event.metaKey) return;
    const node = this.current;
    const siblings = node.parent?.children.filter((child) => this.boxes.has(child)) ?? [node];
    const moves = new Map([
      ["ArrowUp", node.parent],
      ["ArrowDown", node.children.find((child) => this.boxes.has(child))],
      ["ArrowLeft", siblings[siblings.indexOf(node) - 1]],
      ["ArrowRight", siblings[siblings.indexOf(node) + 1]],
    ]);
    const isOnMatch = event.target === this.boxes.get(this.zoomed) && this.search.found.includes(this.zoomed);
    if (event.key === "Escape") this.zoom(this.zoomed.parent ?? this.root);
    else if (event.key === "Enter" && isOnMatch) this.search.step(event.shiftKey);
    else if (moves.has(event.key)) this.boxes.get(moves.get(event.key))?.focus();
    else return;
    event.preventDefault();
  }

  // A holder's name, as a link to its box if it has one. Holders can share a path, so that counts
  // only where there is no id.
  link({ name, id = null, type }) {
    const node = id !== null ? this.byHolder.get(id) : this.addresses.namesakes(name, type)[0];
    if (node === undefined) return make("code", { class: "name" }, name);
    const click = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
      event.preventDefault();
      this.jump(node);
    };
    return make("a", { class: "name path", href: this.addresses.of(node), title: "Show in the flame graph", click }, name);
  }

  // Pieces of text and holders' names, or just one of either.
  phrase(pieces) {
    return [pieces].flat().map((piece) => (typeof piece === "string" ? piece : this.link(piece)));
  }
}
