// Holds the current frame, shows it in each part, and takes the keys and buttons.

const data = JSON.parse(byId("data").textContent);
const times = new Float64Array(data.last + 1);
for (let i = 1; i <= data.last; i++) times[i] = times[i - 1] + valueAt(data.dt, i);

const deepest = data.stacks.reduce((most, stack) => Math.max(most, stack.entries.length), 1);
byId("stack").style.setProperty("--height", 28 * Math.min(deepest, 5) + "px");

const timeline = makeTimeline(data, times, scrub, goToState), log = makeLog(data, scrub);
const picture = makePicture(goToState);
let frame = 0, playing = null;

function showStack({ entries, below }) {
  const items = [...entries].reverse().map((entry, i) => element("li", i === 0 ? "top" : "", entry));
  if (below) items.push(element("li", "remark", `and ${below} more`));
  if (entries.length === 0) items.push(element("li", "remark", "empty"));
  byId("stack").replaceChildren(...items);
}

// The next frame that enters or runs a state, or else the first.
function goToState(number) {
  const { at, values } = data.happened;
  const visits = at.filter((_, i) => data.happenings[values[i]].touched.includes(number));
  scrub(visits.find((visit) => visit > frame) ?? visits[0] ?? frame);
}

function show(wanted) {
  frame = clamp(Math.round(wanted) || 0, 0, data.last);
  const stack = data.stacks[valueAt(data.stack, frame)];
  byId("frame").value = frame;
  byId("time").textContent = times[frame].toFixed(2) + " s";
  picture.light(stack, data.happenings[valueAt(data.happened, frame)]);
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

// page.html#120 opens at frame 120.
window.onhashchange = () => scrub(Number(location.hash.slice(1)));
window.onhashchange();
