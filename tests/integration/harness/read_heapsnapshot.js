// Loads a .heapsnapshot with memlab, and writes what it sees as JSON.
// Arguments: the snapshot, the file to write, and the ids of nodes to describe.
const fs = require("fs");
const { getFullHeapFromFile } = require("@memlab/heap-analysis");

async function main(input, output, ...ids) {
  const heap = await getFullHeapFromFile(input);
  const names = new Map();
  heap.nodes.forEach((node) => {
    const key = node.type === "object" ? node.name : `(${node.type})`;
    const [count, size] = names.get(key) ?? [0, 0];
    names.set(key, [count + 1, size + node.self_size]);
  });
  const nodes = ids.map((id) => {
    const node = heap.getNodeById(Number(id));
    return {
      name: node.name,
      size: node.self_size,
      retained: node.retainedSize,
      references: node.references.map((edge) => [edge.type, edge.name_or_index, edge.toNode.id]),
    };
  });
  const edges = heap.edges.length;
  fs.writeFileSync(output, JSON.stringify({ names: Object.fromEntries(names), edges, nodes }));
}

main(...process.argv.slice(2));
