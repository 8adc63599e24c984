// The tree that the flame graph draws: the holders, and groups that keep it readable. A node's
// `width` is what it retains, with inferred native bytes.

const SLIVER = 0.01; // of its parent's width
const LEAST_SLIVERS = 8;
const SHOWN_IN_GROUP = 100;

const sumOf = (nodes, key) => nodes.reduce((sum, node) => sum + node[key], 0);

// Puts some of the parent's children under a new one.
function addGroup(parent, members, hop, path) {
  const kinds = new Set(members.map(({ kind }) => kind));
  const group = { parent, hop, path, type: "", isGroup: true, children: members };
  group.kind = kinds.size === 1 ? members[0].kind : parent.kind;
  for (const key of ["size", "native", "growth", "width"]) group[key] = sumOf(members, key);
  for (const member of members) member.parent = group;
  parent.children = [...parent.children.filter((child) => child.parent === parent), group];
  return group;
}

// A library is hundreds of modules, each too small to see.
function groupPackages(root) {
  const packages = new Map();
  for (const node of root.children.filter(({ packageName }) => packageName)) {
    const name = node.packageName;
    if (!packages.has(name)) packages.set(name, []);
    packages.get(name).push(node);
  }
  for (const [name, members] of packages)
    if (sumOf(members, "width") - members[0].width > SLIVER * root.width) addGroup(root, members, `${name}.*`, `${name}.*`);
  root.children.sort((a, b) => b.width - a.width);
}

// Children too narrow to click get a box to zoom into. That box may have one of its own.
function groupSlivers(node) {
  const first = node.children.findIndex(({ width }) => width < SLIVER * node.width);
  const slivers = first < 0 ? [] : node.children.slice(node.above ? Math.max(first, SHOWN_IN_GROUP) : first);
  if (slivers.length < LEAST_SLIVERS) return;
  const name = `${format.count(slivers.length)} smaller`;
  const above = node.above ?? node.path;
  addGroup(node, slivers, name, `${name} holders under ${above}`).above = above;
}

// Returns all the nodes, each after its parent. The first is the whole heap.
function readHolders({ nodes: rows, size: heap, native: allNative, growth: allGrowth }) {
  const root = {
    parent: null, hop: "All objects", path: "All objects", type: "", kind: "overhead", isGroup: true,
    size: heap, native: allNative, growth: allGrowth, width: heap + allNative, children: [],
  };
  const numbered = [root];
  for (const [id, above, hop, continues, type, count, size, native, growth, ownKind, guessed, packageName, estimated, meaning] of rows) {
    const parent = numbered[above];
    const path = continues ? parent.path + hop : hop;
    const kind = ownKind === "data" && parent.kind === "shared" ? "shared" : ownKind;
    numbered.push({
      id, parent, hop, path, type, count, size, native, growth, width: size + native,
      kind, guessed, packageName, estimated, meaning, children: [],
    });
    parent.children.push(numbered.at(-1));
  }
  groupPackages(root);
  const nodes = [root];
  for (const node of nodes) {
    groupSlivers(node);
    nodes.push(...node.children);
  }
  return nodes;
}

// What a node's box has after its name.
function captionOf(node) {
  return `${node.type} ${format.bytes(node.width)}${node.native > node.size ? ", mostly native" : ""}`.trim();
}

// The type comes after "of type", as "537 bytes" would read as a size.
function contentsOf({ meaning, count, type }) {
  if (meaning) return meaning;
  if (count > 0) return `${counted(count, "object")}${type ? ` of type ${type}` : ""}`;
  return type ? `shared buffers of ${type}` : "";
}
