// The diagram: lights what is active, and is either fitted to its panel or large enough to read.

function makePicture(onState) {
  const panel = byId("diagram"), svg = panel.querySelector("svg"), { width, height } = svg.viewBox.baseVal;
  const arrows = new Map(); // by trigger; an arrow's id is tTRIGGER_PLACE
  for (const arrow of svg.querySelectorAll(".edge")) {
    const trigger = parseInt(arrow.id.slice(1));
    arrows.set(trigger, [...arrows.get(trigger) ?? [], arrow]);
  }
  let lit = [];

  function followActive() {
    svg.querySelector(".node.active")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  function enlarge(wanted) {
    panel.classList.toggle("enlarged", wanted);
    byId("size").textContent = wanted ? "Fit" : "Enlarge";
    followActive();
  }

  // `latest` stays lit after its frame, to show how the machine came to be where it is.
  function light(stack, latest = { touched: [], fired: [] }) {
    for (const [shape, name] of lit) shape.classList.remove(name);
    const states = (numbers, name) => numbers.map((number) => [byId("s" + number), name]);
    lit = [
      ...states(stack.covered, "covered"), ...states(stack.active, "active"), ...states(latest.touched, "touched"),
      ...latest.fired.flatMap((number) => arrows.get(number) ?? []).map((arrow) => [arrow, "fired"]),
    ].filter(([shape]) => shape);
    for (const [shape, name] of lit) shape.classList.add(name);
    if (panel.classList.contains("enlarged")) followActive();
  }

  svg.style.setProperty("--width", 1.5 * width + "px");
  svg.onclick = (event) => {
    const shape = event.target.closest(".node, .cluster");
    if (/^s\d+$/.test(shape?.id)) onState(Number(shape.id.slice(1)));
  };
  byId("size").onclick = () => enlarge(!panel.classList.contains("enlarged"));
  enlarge(Math.min(panel.clientWidth / width, panel.clientHeight / height) < 0.45);
  return { light };
}
