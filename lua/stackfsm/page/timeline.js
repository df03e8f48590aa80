// The timeline: a ruler, a lane for each state that was visited, and a plot of each variable.
// It is drawn only when the view changes, only as far as it is in view, and with at most one mark for each pixel.

function makeTimeline(seek, onNode) {
  const canvas = byId("lanes"), tracks = byId("tracks"), panel = tracks.closest("footer"), pen = canvas.getContext("2d");
  const style = getComputedStyle(document.documentElement);
  const colour = (name) => style.getPropertyValue("--" + name);
  const RULER = 22, NOT_FINITE = ["inf", "-inf", "nan"];
  // The view is `span` frames from `first`; `end` is one past the last that there is.
  let frames = null, first = 0, span = 1, end = 1, isWhole = true, width = 1, height = 0, current = 0;
  let lanes = [], nodeLabels = [], outputs = [], visitedCount = 0;
  const xOf = (frame) => (frame - first) / span * width;

  function addLane(name, size, draw, depth = 0) {
    const label = element("div", "lane");
    label.append(element("span", "", name));
    label.style.cssText = `height: ${size}px; padding-left: ${16 + 12 * depth}px`;
    byId("labels").append(label);
    lanes.push({ top: height, size, draw });
    height += size;
    return label;
  }

  // Calls visit(value, left, right, index) for each stretch of the series that is in view.
  function eachInView(series, visit) {
    for (let i = Math.max(0, indexAt(series, first)); i < series.at.length && series.at[i] < first + span; i++) {
      visit(series.values[i], Math.max(0, xOf(series.at[i])), Math.min(width, xOf(series.at[i + 1] ?? end)), i);
    }
  }

  function drawBars(series, holds, fill, top, size, markWidth) {
    let reached = -1;
    pen.fillStyle = colour(fill);
    eachInView(series, (value, left, right, i) => {
      if (markWidth) right = series.at[i] < Math.floor(first) ? -1 : left + markWidth;
      right = Math.ceil(right);
      if (right <= reached || !holds(value)) return;
      pen.fillRect(Math.floor(left), top, Math.max(1, right - Math.floor(left)), size);
      reached = right;
    });
  }

  // Calls visit(x, frame) for frames at round numbers.
  function eachTick(visit) {
    const least = span / width * 130, power = 10 ** Math.floor(Math.log10(Math.max(1, least)));
    const step = [1, 2, 5, 10].find((factor) => factor * power >= least) * power;
    for (let frame = Math.ceil(first / step) * step; frame < first + span; frame += step) visit(Math.floor(xOf(frame)), frame);
  }

  function drawRuler() {
    pen.fillStyle = colour("paper");
    pen.fillRect(0, 0, width, RULER);
    eachTick((x, frame) => {
      const seconds = Number(frames.timeOf(frame).toFixed(2)) + " s", indent = x + 11 + pen.measureText(frame).width;
      pen.fillStyle = colour("rule");
      pen.fillRect(x, 4, 1, RULER);
      if (indent + pen.measureText(seconds).width > width) return;
      pen.fillStyle = colour("ink");
      pen.fillText(frame, x + 5, RULER / 2);
      pen.fillStyle = colour("faint");
      pen.fillText(seconds, indent, RULER / 2);
    });
  }

  function drawHappenings(top, size) {
    const has = (kind) => (happening) => happening.changes.some((change) => change.kind === kind);
    for (const [holds, fill] of [[() => true, "faint"], [has("unhandled"), "step"], [has("error"), "fault"]]) {
      drawBars(frames.happened, holds, fill, top + 3, size - 6, 2);
    }
  }

  function drawState(number, top, size) {
    const among = (key) => (stack) => stack[key].includes(number);
    const touched = (happening) => happening.touched.includes(number);
    const isStep = frames.scene.nodes[number - 1].step;
    drawBars(frames.stack, among("covered"), "covered", top + 3, size - 6);
    drawBars(frames.stack, among("active"), isStep ? "step" : "active", top + 3, size - 6);
    drawBars(frames.happened, touched, isStep ? "step" : "active", top + 1, size - 2, 2);
  }

  function drawNumber(series, top, size, range) {
    let low = Infinity, high = -Infinity;
    eachInView(series, (value) => {
      if (typeof value === "number") [low, high] = [Math.min(low, value), Math.max(high, value)];
    });
    const yOf = (value) => top + 4 + (size - 8) * (high > low ? (high - value) / (high - low) : 0.5);
    // Each pixel's column is filled between its highest and lowest point, so that no spike is lost.
    const tops = new Float32Array(width).fill(Infinity), bottoms = new Float32Array(width).fill(-Infinity);
    const cover = (x, y) => { tops[x] = Math.min(tops[x], y); bottoms[x] = Math.max(bottoms[x], y); };
    eachInView(series, (value, left, right) => {
      if (typeof value !== "number") return;
      for (let x = Math.floor(left); x <= Math.min(right, width - 1); x++) cover(x, yOf(value));
    });
    pen.fillStyle = colour(high > low ? "plot" : "covered");
    tops.forEach((y, x) => pen.fillRect(x, y - 0.75, 1, bottoms[x] - y + 1.5));
    range.textContent = high > low ? `${numberText(low)} to ${numberText(high)}` : "";
  }

  function drawText(series, top, size) {
    drawBars(series, (value) => value !== "", "rule", top + 2, size - 4);
    eachInView(series, (value, left, right) => {
      if (right - left < 3 || value === "") return;
      pen.fillStyle = colour("plot");
      pen.fillRect(Math.floor(left), top + 2, 1, size - 4);
      pen.save();
      pen.beginPath();
      pen.rect(left, top, right - left - 2, size);
      pen.clip();
      pen.fillStyle = colour("ink");
      pen.fillText(valueText(value), left + 5, top + size / 2);
      pen.restore();
    });
  }

  const drawBoolean = (series, top, size) => drawBars(series, (value) => value, "plot", top + 5, size - 10);

  function addPlot(name, type, series, depth) {
    const range = element("small", "");
    const label = addLane(name, type === "number" ? 32 : 20, (top, size) => {
      pen.fillStyle = colour("rule");
      pen.fillRect(0, top, width, 1);
      // A story's variable may change its type.
      const isTyped = series.values.every((value) => typeof value === type || NOT_FINITE.includes(value));
      ((isTyped && { number: drawNumber, boolean: drawBoolean }[type]) || drawText)(series, top, size, range);
    }, depth);
    label.classList.add("variable");
    label.firstChild.append(range);
    outputs.push([series, label.appendChild(element("output", ""))]);
  }

  // Each visited node, and then those inside it. A crowd has a plot of each one's count.
  function addNodes(children, parent, depth) {
    for (const number of children.get(parent) ?? []) {
      const { name, hidden } = frames.scene.nodes[number - 1];
      if (!hidden && frames.counts.has(number)) {
        addPlot(name, "number", frames.counts.get(number), depth);
      } else if (!hidden) {
        const label = addLane(name, 16, (top, size) => drawState(number, top, size), depth);
        label.classList.add("state");
        label.onclick = () => onNode(number);
        nodeLabels.push([number, label]);
      }
      addNodes(children, number, hidden ? depth : depth + 1);
    }
  }

  function makeLanes() {
    [lanes, nodeLabels, outputs, height, visitedCount] = [[], [], [], 0, frames.visited.size];
    byId("labels").replaceChildren();
    addLane("frame and time", RULER, () => {});
    addLane("changes and events", 16, drawHappenings);
    if (frames.members.at.length) addPlot("all members", "number", frames.members);
    const shown = new Set(), children = new Map(), parentOf = (number) => frames.scene.nodes[number - 1].parent;
    for (let number of frames.visited) for (; number; number = parentOf(number)) shown.add(number);
    for (const number of [...shown].sort((a, b) => a - b)) {
      if (!children.has(parentOf(number))) children.set(parentOf(number), []);
      children.get(parentOf(number)).push(number);
    }
    addNodes(children, 0, 0);
    frames.scene.vars.forEach(({ name, type }, i) => frames.vars[i].at.length && addPlot(name, type, frames.vars[i]));
  }

  function setFrames(given) {
    const isNew = given !== frames;
    [frames, end] = [given, given.last + 1];
    if (isNew || frames.visited.size !== visitedCount) makeLanes();
    byId("timeline").setAttribute("aria-valuemin", frames.first);
    byId("timeline").setAttribute("aria-valuemax", frames.last);
    setView(first, isNew || isWhole ? Infinity : span);
  }

  function draw() {
    if (!frames) return;
    width = Math.max(1, tracks.clientWidth);
    const from = panel.scrollTop, tall = Math.min(height, panel.clientHeight);
    canvas.width = width * devicePixelRatio;
    canvas.height = tall * devicePixelRatio;
    canvas.style.height = tall + "px";
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px " + getComputedStyle(document.body).fontFamily;
    pen.textBaseline = "middle";
    pen.fillStyle = colour("rule");
    eachTick((x) => pen.fillRect(x, 0, 1, tall));
    for (const { top, size, draw } of lanes) {
      if (top + size > from && top < from + tall) draw(top - from, size);
    }
    drawRuler();
    placePlayhead();
  }

  function placePlayhead() {
    const x = xOf(current + 0.5);
    Object.assign(byId("playhead").style, { left: x + "px", display: x < 0 || x > width ? "none" : "" });
  }

  function setView(newFirst, newSpan) {
    isWhole = newSpan >= end - frames.first;
    span = Math.min(newSpan, end - frames.first);
    first = clamp(newFirst, frames.first, end - span);
    draw();
  }

  function zoom(factor, around = current + 0.5) {
    const newSpan = Math.min(Math.max(span * factor, 16), end - frames.first);
    setView(around - (around - first) * newSpan / span, newSpan);
  }

  function show(frame) {
    current = frame;
    if (frame + 1 <= first || frame >= first + span) setView(frame - span / 2, span);
    placePlayhead();
    const { active } = valueAt(frames.stack, frame);
    for (const [number, label] of nodeLabels) label.classList.toggle("active", active.includes(number));
    for (const [series, output] of outputs) {
      output.textContent = valueText(valueAt(series, frame));
      output.title = valueAt(series, frame) ?? "";
    }
    byId("timeline").setAttribute("aria-valuenow", frame);
  }

  const frameUnder = (event) => first + (event.clientX - tracks.getBoundingClientRect().left) / width * span;
  const seekUnder = (event) => seek(Math.floor(clamp(frameUnder(event), first, first + span - 0.5)));
  // A finger may be about to scroll the page, so it seeks only once it has moved sideways, or is lifted.
  let undecided = null;
  tracks.onpointerdown = (event) => {
    tracks.setPointerCapture(event.pointerId);
    undecided = event.pointerType === "mouse" ? null : event;
    if (!undecided) seekUnder(event);
  };
  tracks.onpointermove = (event) => {
    if (!tracks.hasPointerCapture(event.pointerId)) return;
    if (undecided && Math.abs(event.x - undecided.x) > 10 + Math.abs(event.y - undecided.y)) undecided = null;
    if (!undecided) seekUnder(event);
  };
  tracks.onpointerup = (event) => {
    if (undecided && Math.abs(event.y - undecided.y) < 10) seekUnder(event);
  };
  tracks.addEventListener("wheel", (event) => {
    event.preventDefault();
    if (!frames) return;
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) setView(first + event.deltaX / width * span, span);
    else zoom(2 ** (event.deltaY / 200), frameUnder(event));
  }, { passive: false });
  matchMedia("(prefers-color-scheme: dark)").onchange = draw;
  panel.onscroll = draw;
  const observer = new ResizeObserver(draw);
  observer.observe(tracks);
  observer.observe(panel);
  return { setFrames, show, zoom };
}
