// The search in the flame graph.

// A reader types what a box shows, or pastes a path that has indexes where a pattern has [*].
function matcherOf(text) {
  const wanted = text.trim().toLowerCase().replace(/\s+/g, " ");
  const pattern = wanted.replace(/\[[^\]]+\]/g, "[*]");
  const isLabel = (node) => [node.hop, `${node.hop} ${captionOf(node)}`].some((label) => label.toLowerCase() === wanted);
  return (node) => {
    if (wanted === "") return false;
    if (isLabel(node)) return true;
    // "120 smaller" is no part of a name, and would match every "1".
    if (node.above || node.parent === null) return false;
    if (node.packageName && `${node.packageName}.*`.toLowerCase() === wanted) return true;
    const name = `${node.path} ${node.type}`.toLowerCase().replace(/\s+/g, " ");
    return name.includes(wanted) || name.includes(pattern);
  };
}

class Search {
  constructor(flame) {
    this.flame = flame;
    this.matches = new Set(); // the boxes to colour
    this.found = []; // the matches that are under no other, so that no byte counts twice
    byId("search").addEventListener("input", (event) => this.find(event.target.value));
    byId("search").addEventListener("keydown", (event) => this.onKey(event));
  }

  find(text) {
    const covered = new Set();
    this.matches = new Set(this.flame.nodes.filter(matcherOf(text)));
    this.found = [];
    for (const node of this.flame.nodes) {
      if (this.matches.has(node) && !covered.has(node.parent)) this.found.push(node);
      if (this.matches.has(node) || covered.has(node.parent)) covered.add(node);
    }
    // A match that has no box shows in the box that hides it.
    for (const match of this.found)
      for (let node = match.parent; node !== null; node = node.parent) if (node.above) this.matches.add(node);
    this.found.sort((a, b) => b.width - a.width);
    byId("matches").replaceChildren(...(text.trim() ? typeset(this.total()) : []));
    this.flame.draw();
  }

  total() {
    if (this.found.length === 0) return "No match";
    const [bytes, native] = [sumOf(this.found, "width"), sumOf(this.found, "native")];
    const ofIt = native > 0 ? `, ${format.bytes(native)} of it native,` : "";
    const places = `${counted(this.found.length, "place")}; Enter goes ${this.found.length === 1 ? "there" : "to each"}`;
    return `${format.bytes(bytes)} (${format.share(bytes, this.flame.root.width)})${ofIt} in ${places}`;
  }

  step(backwards) {
    const at = this.found.indexOf(this.flame.zoomed);
    this.flame.jump(this.found.at(backwards ? Math.max(at, 0) - 1 : (at + 1) % this.found.length));
  }

  // Each of these keys leaves the field for the graph, so that the graph's keys work next.
  onKey(event) {
    if (event.isComposing) return;
    if (event.key === "Enter" && this.found.length > 0) {
      this.step(event.shiftKey);
    } else if (event.key === "Escape" || event.key === "ArrowDown") {
      if (event.key === "Escape") this.find((event.target.value = ""));
      this.flame.jump(this.flame.zoomed);
    } else {
      return;
    }
    event.preventDefault();
  }
}
