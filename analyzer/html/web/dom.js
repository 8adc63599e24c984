// Making elements, and writing quantities as the commands do. Text from the heap only ever becomes
// a text node or an attribute's value, so it can't be markup.

const byId = (id) => document.getElementById(id);

// A line breaks neither in a date nor between a number and its unit. The text stays the same.
const FIGURE = /([+-]?\b\d[\d.,]* (?:[KMGTPE]iB|B|ms|s|min|h|d)\b|\d{4}-\d\d-\d\d)/;
const unbroken = (text) => fill(document.createElement("span"), { class: "figure" }, [text]);
const typeset = (text) => text.split(FIGURE).map((piece, i) => (i % 2 === 1 ? unbroken(piece) : piece));

// An attribute that is a function listens for the event of that name.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== null) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child !== null));
  return element;
}

function make(tag, attributes = {}, ...children) {
  const content = children.flat(Infinity).map((child) => (typeof child === "string" ? typeset(child) : child));
  return fill(document.createElement(tag), attributes, content);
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

const counted = (count, noun) => `${format.count(count)} ${noun}${Math.abs(count) === 1 ? "" : "s"}`;
const muted = (...content) => make("span", { class: "muted" }, content);
const note = (...content) => make("p", { class: "muted" }, content);
const swatch = (index) => make("span", { class: `swatch series-${index % 10}` });

// The element, and a button that copies its text. Where the browser refuses that, as on a page that
// is served without TLS, the text is selected for the reader to copy.
function copyable(element) {
  const click = async () => {
    try {
      await navigator.clipboard.writeText(element.textContent);
      button.dataset.label = "Copied";
    } catch {
      getSelection().selectAllChildren(element);
      button.dataset.label = "Selected: copy it with the keyboard";
    }
  };
  const blur = () => (button.dataset.label = "Copy");
  const button = make("button", { type: "button", class: "copy", "data-label": "Copy", click, blur });
  return [element, button];
}
