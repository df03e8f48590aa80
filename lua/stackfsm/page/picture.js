// The diagram: lights what is active, and can be zoomed and dragged. Until the user moves it, it is fitted to its panel
// or, if that would be too small to read, follows the active states.

function makePicture(onNode) {
  // Labels are 9 and 10 units high.
  const READABLE = 0.85, FOLLOWING = 1, LARGEST_FIT = 1.5, MARGIN = 24;
  const panel = byId("diagram");
  let svg = null, whole, arrows, lit = [], badges = new Map();
  let mode = "auto", scale = 1, centre = { x: 0, y: 0 }; // mode is "auto", "fit", "follow" or "free"

  const scaleToFit = (box) => Math.min(panel.clientWidth / box.width, panel.clientHeight / box.height);
  const middleOf = (box) => ({ x: box.x + box.width / 2, y: box.y + box.height / 2 });

  // The box around some shapes, in the diagram's units.
  function boxAround(shapes) {
    const { e, f } = svg.querySelector(".graph").transform.baseVal.consolidate().matrix;
    const boxes = shapes.map((shape) => shape.getBBox());
    const x = Math.min(...boxes.map((box) => box.x)) - MARGIN, y = Math.min(...boxes.map((box) => box.y)) - MARGIN;
    const right = Math.max(...boxes.map((box) => box.x + box.width)), bottom = Math.max(...boxes.map((box) => box.y + box.height));
    return { x: x + e, y: y + f, width: right + MARGIN - x, height: bottom + MARGIN - y };
  }

  // Takes in the active states of every region, and the latest change if there is room. It moves only if they are out of view.
  function follow() {
    const shapes = [".node.active", ".active", ".covered", ".initial"].map((kind) => [...svg.querySelectorAll(kind)]);
    const wanted = shapes.find((list) => list.length), fired = [...svg.querySelectorAll(".fired")];
    const roomy = wanted && boxAround(wanted.concat(fired));
    const box = !wanted ? whole : scaleToFit(roomy) >= FOLLOWING ? roomy : boxAround(wanted);
    scale = Math.min(Math.max(FOLLOWING, Math.min(scaleToFit(whole), LARGEST_FIT)), scaleToFit(box));
    for (const [axis, length, room] of [["x", "width", panel.clientWidth], ["y", "height", panel.clientHeight]]) {
      const half = room / scale / 2;
      const isInView = box[axis] >= centre[axis] - half && box[axis] + box[length] <= centre[axis] + half;
      if (!isInView) centre[axis] = middleOf(box)[axis];
      centre[axis] = 2 * half > whole[length] ? whole[length] / 2 : clamp(centre[axis], half, whole[length] - half);
    }
  }

  function place() {
    if (!svg || !panel.clientWidth || !panel.clientHeight) return;
    const shown = mode !== "auto" ? mode : scaleToFit(whole) >= READABLE ? "fit" : "follow";
    if (shown === "fit") [scale, centre] = [Math.min(scaleToFit(whole), LARGEST_FIT), middleOf(whole)];
    if (shown === "follow") follow();
    const width = panel.clientWidth / scale, height = panel.clientHeight / scale;
    svg.setAttribute("viewBox", `${centre.x - width / 2} ${centre.y - height / 2} ${width} ${height}`);
    for (const name of ["fit", "follow"]) byId(name).setAttribute("aria-pressed", shown === name);
  }

  function setMode(wanted) {
    mode = wanted;
    place();
  }

  // Zooms about a point of the window, and then moves by some pixels.
  function move(factor, around, dx = 0, dy = 0) {
    if (!svg) return;
    const middle = middleOf(panel.getBoundingClientRect()), { x, y } = around ?? middle;
    const next = clamp(scale * factor, Math.min(scaleToFit(whole), 1) / 2, 6), shrink = 1 / scale - 1 / next;
    centre.x = clamp(centre.x + (x - middle.x) * shrink - dx / next, 0, whole.width);
    centre.y = clamp(centre.y + (y - middle.y) * shrink - dy / next, 0, whole.height);
    scale = next;
    setMode("free");
  }

  // The markup is Graphviz's, which has escaped the user's text.
  function setDiagram(markup, keepsView) {
    panel.replaceChildren(new DOMParser().parseFromString(markup, "image/svg+xml").documentElement);
    svg = panel.firstChild;
    whole = { x: 0, y: 0, width: svg.viewBox.baseVal.width, height: svg.viewBox.baseVal.height };
    [arrows, badges, lit] = [new Map(), new Map(), []];
    for (const arrow of svg.querySelectorAll(".edge")) {
      const key = arrow.id.split("_")[0];
      arrows.set(key, [...arrows.get(key) ?? [], arrow]);
    }
    if (!keepsView) mode = "auto";
  }

  function showCount(node, count) {
    const shape = byId("s" + node);
    if (!shape) return;
    if (!badges.has(node)) {
      const box = shape.getBBox(), badge = document.createElementNS(svg.namespaceURI, "text");
      for (const [name, value] of Object.entries({ class: "badge", x: box.x + box.width, y: box.y + 3 })) badge.setAttribute(name, value);
      badge.dataset.node = node;
      badges.set(node, svg.querySelector(".graph").appendChild(badge));
    }
    badges.get(node).textContent = count ? count.toLocaleString("en") : "";
  }

  // `classes` has lists of nodes by the class to give them; `fired` has the keys of arrows; `counts` pairs nodes with numbers.
  function light(classes, fired, counts) {
    for (const [shape, name] of lit) shape.classList.remove(name);
    lit = [
      ...Object.entries(classes).flatMap(([name, nodes]) => nodes.map((node) => [byId("s" + node), name])),
      ...fired.flatMap((key) => arrows.get(key) ?? []).map((arrow) => [arrow, "fired"]),
    ].filter(([shape]) => shape);
    for (const [shape, name] of lit) shape.classList.add(name);
    for (const [node, count] of counts) showCount(node, count);
    place();
  }

  const pointers = new Map();
  let pressed = null; // where a press began, for as long as it may still be a click
  panel.onpointerdown = (event) => {
    pointers.set(event.pointerId, event);
    pressed = pointers.size === 1 ? { x: event.x, y: event.y, shape: event.target.closest(".node, .cluster") } : null;
    panel.setPointerCapture(event.pointerId);
  };
  panel.onpointermove = (event) => {
    const before = pointers.get(event.pointerId), distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
    if (!before || (pressed && distance(event, pressed) < 5)) return;
    const other = [...pointers.values()].find((pointer) => pointer.pointerId !== event.pointerId);
    pressed = null;
    pointers.set(event.pointerId, event);
    if (other) move(distance(event, other) / Math.max(1, distance(before, other)), other);
    else move(1, event, event.x - before.x, event.y - before.y);
  };
  panel.onpointerup = panel.onpointercancel = (event) => {
    pointers.delete(event.pointerId);
    if (event.type === "pointerup" && /^s\d+$/.test(pressed?.shape?.id)) onNode(Number(pressed.shape.id.slice(1)));
    pressed = null;
  };
  panel.addEventListener("wheel", (event) => {
    event.preventDefault();
    move(2 ** (-event.deltaY / 400), event, -event.deltaX);
  }, { passive: false });
  byId("smaller").onclick = () => move(1 / 1.4);
  byId("larger").onclick = () => move(1.4);
  byId("fit").onclick = () => setMode("fit");
  byId("follow").onclick = () => setMode("follow");
  new ResizeObserver(place).observe(panel);
  return { setDiagram, light };
}
