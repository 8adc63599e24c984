// Making elements, and writing quantities as the commands do. Text from the heap only ever becomes
// a text node or an attribute's value, so it can't be markup.

const byId = (id) => document.getElementById(id);

// An attribute that is a function listens for the event of that name.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== null) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child !== null));
  return element;
}

function make(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function makeSvg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const format = {
  plain: (value) => String(value),
  address: (value) => `0x${value.toString(16)}`,
  count: (value) => value.toLocaleString("en-US"),
  countDelta: (value) => (value > 0 ? "+" : "") + format.count(value),
  bytesDelta: (value) => (value > 0 ? "+" : "") + format.bytes(value),
  bytes(bytes) {
    const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    let value = Math.abs(bytes);
    let unit = 0;
    for (; value >= 1023.5 && unit + 1 < units.length; unit++) value /= 1024;
    const digits = unit > 0 && value < 99.95 ? 1 : 0;
    return `${bytes < 0 ? "-" : ""}${value.toFixed(digits)} ${units[unit]}`;
  },
  share(part, whole) {
    const percent = (100 * part) / Math.max(1, whole);
    return percent > 0 && percent < 1 ? "<1%" : `${Math.round(percent)}%`;
  },
  duration(seconds) {
    const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(
      ([length]) => seconds >= 2 * length,
    ) ?? [1, "s"];
    return `${Number((seconds / size).toPrecision(seconds < 10 * size ? 2 : 3))} ${unit}`;
  },
  time(seconds) {
    const date = new Date(1000 * seconds);
    return isNaN(date) ? "an unknown time" : `${date.toISOString().slice(0, 19).replace("T", " ")} UTC`;
  },
};

function changeClass(change) {
  if (change === 0) return "";
  return change > 0 ? "grew" : "shrank";
}

function numberCell(value, unit) {
  const tone = unit.endsWith("Delta") && typeof value === "number" ? changeClass(value) : "";
  return make("td", { class: `number ${tone}` }, typeof value === "number" ? format[unit](value) : value ?? "");
}

const swatch = (index) => make("span", { class: `swatch series-${index % 10}` });
