// The panels above the log: the stack with its kept events, and why each trigger has not fired.

function showStack(frames, frame) {
  const { entries, below, kept } = valueAt(frames.stack, frame), list = byId("stack");
  const items = [...entries].reverse().map((entry, i) => element("li", i === 0 ? "top" : "", entry));
  if (below) items.push(element("li", "remark", `and ${below} more`));
  if (entries.length === 0) items.push(element("li", "remark", "empty"));
  items.push(...kept.map((event) => element("li", "kept", event)));
  list.replaceChildren(...items);
  byId("stack-panel").hidden = frames.counts.size > 0;
}

// The panel is as tall as the stack ever is, so that the log under it stays where it is.
function fitStack(frames) {
  const most = frames.stack.values.reduce((rows, { entries, kept }) => Math.max(rows, Math.max(1, entries.length) + kept.length), 1);
  byId("stack").style.setProperty("--height", 28 * Math.min(most, 5) + "px");
}

function whyElement({ verdict, text, reason, place, left, period }) {
  const item = element("li", verdict.replaceAll(" ", "-"));
  item.append(element("span", "cause", text), element("span", "place", place), element("span", "reason", reason));
  if (period > 0) item.style.setProperty("--done", 100 * clamp(1 - left / period, 0, 1) + "%");
  return item;
}

// A running game works these out a few times a second, and a paused one at each step.
function showWhy(frames, frame) {
  const index = indexAt(frames.why, frame), at = frames.why.at[index];
  byId("why-panel").hidden = frames.why.at.length === 0;
  byId("why-frame").textContent = index < 0 ? "" : at === frame ? "in the order they are tried" : `as of frame ${at}`;
  byId("why").replaceChildren(...(frames.why.values[index] ?? []).map(whyElement));
}
