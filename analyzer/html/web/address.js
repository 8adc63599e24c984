// Gives each box of the flame graph an address, and keeps the zoom in the browser's history.
//
// An address is #zoom=PATH, which is the biggest box of that path. Its namesakes add &type=TYPE, and
// if they share that too &n=2. So it means the same in another report of the same program.

class Addresses {
  constructor(nodes) {
    this.root = nodes[0];
    this.byPath = new Map();
    for (const node of [...nodes].sort((a, b) => b.width - a.width)) {
      if (!this.byPath.has(node.path)) this.byPath.set(node.path, []);
      this.byPath.get(node.path).push(node);
    }
  }

  // The biggest first. The type may be left out.
  namesakes(path, type) {
    return (this.byPath.get(path) ?? []).filter((node) => node.type === (type ?? node.type));
  }

  of(node) {
    if (node === this.root) return "";
    const fields = new URLSearchParams({ zoom: node.path });
    const rank = this.namesakes(node.path, node.type).indexOf(node);
    if (this.byPath.get(node.path)[0] !== node) fields.set("type", node.type);
    if (rank > 0) fields.set("n", rank + 1);
    return `#${fields}`;
  }

  find(address) {
    const fields = new URLSearchParams(address.slice(1));
    if (!fields.has("zoom")) return { node: this.root, isZoom: false };
    const node = this.namesakes(fields.get("zoom"), fields.get("type"))[(fields.get("n") ?? 1) - 1];
    return { node: node ?? this.root, isZoom: true, missing: node ? undefined : fields.get("zoom") };
  }

  push(node) {
    const url = new URL(location.href);
    url.hash = this.of(node);
    history.pushState({ zoom: this.of(node) }, "", url);
  }

  // What to show at the address that the browser has come to. A section's address has no zoom of
  // its own, so its entry in the history remembers the one that it was first reached with.
  arrive(zoomed) {
    const { node, isZoom, missing } = this.find(location.hash);
    const isNew = history.state === null;
    const shown = isZoom ? node : this.find(history.state?.zoom ?? this.of(zoomed)).node;
    history.replaceState({ zoom: this.of(shown) }, "");
    return { node: shown, missing, isZoom, isNew };
  }
}
