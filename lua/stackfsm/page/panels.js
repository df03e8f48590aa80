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

// `passed` is the seconds since the game worked it out.
function whyElement({ verdict, text, reason, place, left, period }, passed) {
  const item = element("li", verdict.replaceAll(" ", "-")), now = Math.max(0, left - passed);
  const words = verdict === "waiting" ? reason.replace(/^\S+/, now.toFixed(2)) : reason;
  item.append(element("span", "cause", text), element("span", "reason", words), element("span", "place", place));
  if (verdict === "waiting" && period > 0) item.style.setProperty("--done", 100 * clamp(1 - now / period, 0, 1) + "%");
  return item;
}

// A running game works these out after each change and once a second, and a paused one at each step.
function showWhy(frames, frame) {
  const index = indexAt(frames.why, frame), at = frames.why.at[index];
  const activeAt = (when) => String(valueAt(frames.stack, Math.max(when, frames.first)).active);
  const isKnown = index >= 0 && activeAt(at) === activeAt(frame);
  const passed = frames.timeOf(frame) - frames.timeOf(Math.max(at, frames.first));
  byId("why-panel").hidden = frames.why.values.every((items) => items.length === 0);
  byId("why-frame").textContent = !isKnown ? "not known for this frame" : at === frame ? "" : `as of frame ${at}`;
  byId("why").replaceChildren(...(isKnown ? frames.why.values[index] : []).map((item) => whyElement(item, passed)));
}
