// What the page's parts share. A series is { at, values }: a value for each frame at which it changes.

// The last index below `length` for which `holds` is true, or -1. It must be true for all earlier ones.
function lastIndex(length, holds) {
  let low = -1, high = length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (holds(middle)) low = middle; else high = middle - 1;
  }
  return low;
}

const indexAt = (series, frame) => lastIndex(series.at.length, (i) => series.at[i] <= frame);
const valueAt = (series, frame) => series.values[indexAt(series, frame)];
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const byId = (id) => document.getElementById(id);

const newSeries = () => ({ at: [], values: [] });

// Six digits, or as many more as it takes to show two decimals.
function numberText(number) {
  const digits = clamp(String(Math.trunc(Math.abs(number))).length + 2, 6, 17);
  return String(Number.isInteger(number) ? number : Number(number.toPrecision(digits)));
}

const valueText = (value) => (typeof value === "number" ? numberText(value) : String(value ?? ""));

// Text only ever reaches the page through textContent.
function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text, title: text });
}
