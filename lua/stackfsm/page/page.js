// Holds the current frame, shows it in each part, and takes the keys and buttons. playback.js or live.js follows it,
// and fills in `driver`.

const driver = {
  playOrPause() {},
  stop() {}, // the user has gone to a frame
  shown() {},
  clicked: goToVisit, // a node of the diagram
  hint: () => "Click a state for its next visit.",
  marked: () => [], // the nodes that have a mark to stop at
};
const timeline = makeTimeline(scrub, goToVisit), log = makeLog(scrub), picture = makePicture((node) => driver.clicked(node));
let frames = null, frame = 0, isTyping = false;

function setScene(scene) {
  picture.setDiagram(scene.diagram, scene.title === frames?.scene.title);
  frames = makeFrames(scene);
  document.querySelector("h1").textContent = scene.title;
  document.title = scene.title + ": stackfsm";
}

function addRun(run, oldest = 0) {
  frames.append(run);
  frames.dropBefore(oldest);
  fitStack(frames);
  timeline.setFrames(frames);
  log.setFrames(frames);
  Object.assign(byId("frame"), { min: frames.first, max: frames.last });
  byId("length").textContent = "of " + frames.last;
}

// The next frame that enters, runs or uncovers a node. If there is none, it stays.
function goToVisit(node) {
  const { happened, stack } = frames;
  const entered = happened.at.find((at, i) => at > frame && happened.values[i].touched.includes(node));
  const isActive = (i) => stack.values[i].active.includes(node);
  const uncovered = stack.at.find((at, i) => at > frame && i > 0 && isActive(i) && !isActive(i - 1));
  const visit = Math.min(entered ?? Infinity, uncovered ?? Infinity);
  scrub(visit < Infinity ? visit : frame);
  if (visit === Infinity) byId("hint").textContent = `No later visit to ${frames.scene.nodes[node - 1].name}.`;
}

function show(wanted) {
  frame = clamp(Math.round(wanted) || 0, frames.first, frames.last);
  const { active, covered } = valueAt(frames.stack, frame);
  // The latest change stays lit after its frame, to show how the machine came to be where it is.
  const { touched = [], fired = [] } = valueAt(frames.happened, frame) ?? {};
  const counts = [...frames.counts].map(([node, series]) => [node, valueAt(series, frame)]);
  const occupied = counts.filter(([, count]) => count).map(([node]) => node);
  if (!isTyping) byId("frame").value = frame;
  byId("time").textContent = frames.timeOf(frame).toFixed(2) + " s";
  byId("hint").textContent = driver.hint();
  picture.light({ covered, active: active.concat(occupied), touched, marked: driver.marked() }, fired, counts);
  showStack(frames, frame);
  showWhy(frames, frame);
  timeline.show(frame);
  log.show(frame);
  driver.shown();
}

function scrub(wanted) {
  if (!frames) return;
  driver.stop();
  show(wanted);
}

const KEYS = {
  ArrowLeft: (event) => scrub(frame - (event.shiftKey ? 10 : 1)),
  ArrowRight: (event) => scrub(frame + (event.shiftKey ? 10 : 1)),
  ArrowUp: (event) => scrub(log.neighbour(-1, event.shiftKey)),
  ArrowDown: (event) => scrub(log.neighbour(1, event.shiftKey)),
  Home: () => scrub(0),
  End: () => scrub(frames.last),
  " ": () => driver.playOrPause(),
  "+": () => timeline.zoom(0.5),
  "=": () => timeline.zoom(0.5),
  "-": () => timeline.zoom(2),
};

// A box keeps all keys, and a button or link keeps Space.
document.onkeydown = (event) => {
  const isTheirs = event.target.matches(event.key === " " ? "input, button, a" : "input");
  if (!frames || !KEYS[event.key] || isTheirs || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  KEYS[event.key](event);
};
byId("previous").onclick = (event) => frames && KEYS.ArrowUp(event);
byId("next").onclick = (event) => frames && KEYS.ArrowDown(event);
byId("play").onclick = () => driver.playOrPause();

const frameBox = byId("frame");
frameBox.onfocus = () => { isTyping = true; };
frameBox.onchange = () => frameBox.value !== "" && scrub(Number(frameBox.value));
frameBox.onblur = () => { [isTyping, frameBox.value] = [false, frame]; };
frameBox.onkeydown = (event) => {
  if (event.key === "Enter") frameBox.onchange();
  if (event.key === "Escape") frameBox.value = frame;
  if (event.key === "Enter" || event.key === "Escape") frameBox.blur();
};
