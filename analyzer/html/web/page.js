// Puts the page together from its data.

function setUpTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const setDark = (dark) => {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    byId("theme").textContent = dark ? "Light" : "Dark";
  };
  setDark(system.matches);
  system.addEventListener("change", () => setDark(system.matches));
  byId("theme").addEventListener("click", () => setDark(document.documentElement.dataset.theme !== "dark"));
}

function showProcess(subject, base, count) {
  const build = subject.python_build === "default" ? "" : ` ${subject.python_build}`;
  const parts = [`${subject.command}, process ${subject.pid}`, `Python ${subject.python_version}${build}`, format.time(subject.time)];
  if (count > 2) parts.push(`the last of ${count} snapshots`);
  else parts.push(base === null ? subject.file : `${subject.file} compared with ${base.file}`);
  byId("process").append(...typeset(parts.join(" · ")));
  document.title = `Heap report: ${parts[0]}`;
}

function showFigures(subject, base) {
  const figures = [
    ["Resident memory", "rss", "bytes"],
    ["Memory in use", "used", "bytes"],
    ["Python objects", "size", "bytes"],
    ["Number of objects", "objects", "count"],
    ["Garbage", "garbage_size", "bytes"],
    ["Threads", "threads", "count"],
  ];
  const known = (facts, key) => facts !== null && (key !== "rss" || facts.rss > 0);
  for (const [name, key, unit] of figures.filter(([, key]) => known(subject, key))) {
    const change = known(base, key) ? subject[key] - base[key] : 0;
    const note = change !== 0 ? make("span", { class: changeClass(change) }, format[`${unit}Delta`](change)) : null;
    byId("figures").append(make("div", {}, make("dt", {}, name), make("dd", {}, format[unit](subject[key]), note)));
  }
}

// The one sentence to read. It doesn't blame a holder for memory that is mostly outside objects.
function verdictOf({ growth, suspects, subject, base }, flame) {
  const grown = base !== null;
  const [first] = (grown ? growth : suspects).rows;
  const { bytes = 0, native = 0 } = first ?? {};
  const heap = subject.size - (base?.size ?? 0);
  const resident = subject.rss > 0 && base?.rss !== 0 ? subject.rss - (base?.rss ?? 0) : 0;
  const write = format.bytes;
  const words = [];
  if (bytes + native <= 0) {
    if (!grown) words.push("No holder stands out.");
    else words.push(growth.where ? `${growth.where}.` : "No holder grew much.");
  } else {
    const kind = native > 19 * bytes ? " of native memory" : " (mostly native)";
    const amount = [make("b", {}, write(bytes + native)), native > bytes ? kind : ""];
    words.push(flame.link(first.holder), grown ? " grew by " : " retains ", ...amount);
    if (grown) words.push(` in ${format.duration(Math.abs(subject.time - base.time))}`);
    if (bytes <= heap && bytes >= native)
      words.push(`: ${format.share(bytes, heap)} of ${grown ? "the heap's growth" : "the heap"}`);
    words.push(".");
  }
  const named = (grown ? growth : suspects).rows.reduce((sum, row) => sum + Math.max(0, row.native), 0);
  const outside = resident - Math.max(0, heap) - named;
  if (outside > resident / 2 && outside > 16 * 2 ** 20) {
    const where = make("a", { href: "#memory" }, "outside Python objects");
    words.push(` Most of the ${grown ? "growth in " : ""}resident memory, ${write(outside)}, is `, where, ".");
  }
  return words;
}

function showLists(data, flame) {
  const allChange = (data.growth?.rows ?? []).reduce((sum, { bytes, native }) => sum + Math.abs(bytes + native), 0);
  showList(byId("growth"), data.growth, (rows) => findingsOf(rows, flame, allChange, true));
  showList(byId("findings"), data.suspects, (rows) => findingsOf(rows, flame, flame.root.width, false));
  showList(byId("trend"), data.trends, (rows) => trendsOf(rows, data.times, flame));
  showList(byId("processes"), data.processes, (rows) => processesOf(rows, flame));
  showList(byId("writers"), data.writers, (rows) => writersOf(rows, flame));
  showList(byId("sites"), data.sites, sitesOf);
  showList(byId("libraries"), data.libraries, (rows) => librariesOf(rows, flame));
  showThreads(byId("threads"), data.threads, flame);
  showLedger(byId("memory"), data.ledger, flame);
  // Beside growth, mere size is the lesser finding.
  if (data.growth) byId("trend").after(byId("findings"));
}

function main() {
  const data = JSON.parse(byId("data").textContent);
  const { subject, base } = data;
  setUpTheme();
  showProcess(subject, base, data.times.length);
  showFigures(subject, base);
  byId("warnings").append(...data.warnings.map((warning) => make("li", {}, `Warning: ${warning}`)));
  byId("warnings").hidden = data.warnings.length === 0;

  const flame = new Flame(data.holders, base !== null);
  byId("verdict").append(make("span", {}, verdictOf(data, flame)));
  new TypeTable(data.types, subject.file, base !== null, flame);
  showLists(data, flame);
  for (const section of document.querySelectorAll("section:not([hidden])"))
    byId("contents").append(make("a", { href: `#${section.id}` }, section.querySelector("h2").textContent));
  byId("footer").textContent = `Written by pyheapq ${data.version}.`;
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && !event.ctrlKey && !event.metaKey && !(event.target instanceof HTMLInputElement)) {
      event.preventDefault();
      byId("search").focus();
      byId("search").select();
    }
  });
  keepTablesFitted();
  flame.followAddress();
}

main();
