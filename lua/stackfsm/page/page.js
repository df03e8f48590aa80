// Holds the current frame, shows it in the diagram and the stack, and takes the keys and buttons.

const MAX_ENTRIES = 200;
const data = JSON.parse(byId("data").textContent);
const times = new Float64Array(data.last + 1);
for (let i = 1; i <= data.last; i++) times[i] = times[i - 1] + valueAt(data.dt, i);

const picture = document.querySelector("#diagram svg");
picture.style.setProperty("--width", 1.7 * picture.viewBox.baseVal.width + "px");
const deepest = data.stacks.reduce((most, stack) => Math.max(most, stack.entries.length), 1);
byId("stack").style.setProperty("--height", 28 * Math.min(deepest, 5) + "px");

const timeline = makeTimeline(data, times, scrub), log = makeLog(data, scrub);
let frame = 0, lit = [], playing = null;

function light(stack) {
  for (const [shape, name] of lit) shape.classList.remove(name);
  lit = [];
  const add = (selector, name) => picture.querySelectorAll(selector).forEach((shape) => {
    shape.classList.add(name);
    lit.push([shape, name]);
  });
  for (const number of stack.covered) add("#s" + number, "covered");
  for (const number of stack.active) add("#s" + number, "active");
  // The latest change stays lit, to show how the machine came to be where it is.
  const latest = data.happenings[valueAt(data.happened, frame)];
  if (!latest) return;
  for (const number of latest.touched) add("#s" + number, "touched");
  const fired = new Set(latest.changes.flatMap((change) => change.triggers.map((trigger) => trigger.number)));
  for (const number of fired) add(`.edge[id^="t${number}_"]`, "fired");
}

function showStack({ entries }) {
  const items = entries.slice(-MAX_ENTRIES).reverse().map((entry, i) => element("li", i === 0 ? "top" : "", entry));
  if (entries.length > MAX_ENTRIES) items.push(element("li", "remark", `and ${entries.length - MAX_ENTRIES} more`));
  if (entries.length === 0) items.push(element("li", "remark", "empty"));
  byId("stack").replaceChildren(...items);
}

function show(wanted) {
  frame = clamp(Math.round(wanted) || 0, 0, data.last);
  const stack = data.stacks[valueAt(data.stack, frame)];
  byId("frame").value = frame;
  byId("time").textContent = times[frame].toFixed(2) + " s";
  light(stack);
  showStack(stack);
  timeline.show(frame);
  log.show(frame);
}

function pause() {
  cancelAnimationFrame(playing);
  playing = null;
  byId("play").textContent = "Play";
}

function scrub(wanted) {
  pause();
  show(wanted);
}

function playOrPause() {
  if (playing) return pause();
  if (frame === data.last) show(0);
  const start = performance.now() - 1000 * times[frame];
  const advance = () => {
    const seconds = (performance.now() - start) / 1000;
    // A recording with no times goes a frame at a time.
    show(times[data.last] > 0 ? lastIndex(times.length, (i) => times[i] <= seconds) : frame + 1);
    if (frame === data.last) pause(); else playing = requestAnimationFrame(advance);
  };
  byId("play").textContent = "Pause";
  playing = requestAnimationFrame(advance);
}

const KEYS = {
  ArrowLeft: (event) => scrub(frame - (event.shiftKey ? 10 : 1)),
  ArrowRight: (event) => scrub(frame + (event.shiftKey ? 10 : 1)),
  ArrowUp: () => scrub(log.before(frame)),
  ArrowDown: () => scrub(log.after(frame)),
  Home: () => scrub(0),
  End: () => scrub(data.last),
  " ": playOrPause,
  "+": () => timeline.zoom(0.5),
  "=": () => timeline.zoom(0.5),
  "-": () => timeline.zoom(2),
};

document.onkeydown = (event) => {
  if (!KEYS[event.key] || event.target === byId("frame") || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  KEYS[event.key](event);
};
byId("previous").onclick = KEYS.ArrowUp;
byId("next").onclick = KEYS.ArrowDown;
byId("play").onclick = playOrPause;
byId("frame").max = data.last;
byId("frame").onchange = (event) => scrub(Number(event.target.value));
byId("length").textContent = "of " + data.last;
byId("diagram").onclick = () => byId("diagram").classList.toggle("enlarged");

// page.html#120 opens at frame 120.
window.onhashchange = () => scrub(Number(location.hash.slice(1)));
window.onhashchange();
