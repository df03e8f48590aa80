// Drives the page from `stackfsm debug`: polls it for frames, and asks it to pause, step, send and write.

const STATUSES = {
  waiting: "Waiting for a game", empty: "The game has no machines yet", running: "Running", paused: "Paused",
  quit: "The game has quit; waiting for it to start again", ended: "stackfsm debug has ended",
};
let latest = { stops: [] }, isLive = true; // whether the page moves on to each new frame
let acting = Promise.resolve(), clicking = Promise.resolve();

async function post(path, fields) {
  try {
    const response = await fetch(path, { method: "POST", body: JSON.stringify(fields) });
    return response.ok ? await response.json() : { failure: await response.text() };
  } catch {
    return { hasEnded: true };
  }
}

// One at a time, so that the game gets them in order. Whatever changes the game returns the page to the present.
function act(action) {
  if (!["pause", "stop", "stop_at_failure", "filter"].includes(action.verb)) isLive = true;
  acting = acting.then(() => post("act", action)).then((answer) => showProblem(answer.failure ?? answer.problem));
}

const isCrowd = () => frames.counts.size > 0;

function showStatus({ status, reason, is_gone: isGone }) {
  const text = STATUSES[status] + (status === "paused" && reason ? ": " + reason : "");
  setText(byId("status"), isGone && status !== "quit" ? `${text}; this one is gone` : text);
  byId("status").className = status;
  byId("play").textContent = status === "paused" ? "Resume" : "Pause";
  byId("play").disabled = byId("step").disabled = status !== "paused" && status !== "running";
}

function receive(update) {
  const before = latest;
  latest = update;
  if (update.scene) {
    setScene(update.scene);
    showEvents(update.scene.events);
  }
  if (update.run) addRun(update.run, update.oldest);
  if (update.problem && before.revision !== undefined && update.problem.number !== before.problem?.number) showProblem(update.problem.text);
  if (update.status === "running" && before.status !== "running") isLive = true;
  byId("failure").checked = update.stops_at_failure;
  byId("save").hidden = !frames;
  showStatus(update);
  showGames(update.games, update.member);
  showStory(update.story);
  if (frames) show(isLive ? frames.last : frame);
}

async function poll() {
  for (let wasFailure = false; ;) {
    const update = await post("poll", { version: latest.version, after: frames?.last, revision: latest.revision });
    await clicking;
    if (update.hasEnded) return showStatus({ status: "ended" });
    if (update.failure || wasFailure) showProblem(update.failure);
    wasFailure = Boolean(update.failure);
    try {
      if (!wasFailure) receive(update);
    } catch (error) {
      reportError(error); // one update that cannot be shown must not freeze the page
      wasFailure = true;
    }
    if (wasFailure) await new Promise((done) => setTimeout(done, 1000));
  }
}

// Looking back pauses the game, so that the past stays where it is.
driver.stop = () => {
  if (isLive && latest.status === "running") act({ verb: "pause" });
  isLive = false;
};
driver.playOrPause = () => act({ verb: latest.status === "paused" ? "resume" : "pause" });
driver.clicked = (node) => act({ verb: isCrowd() ? "follow" : "stop", node });
driver.marked = () => latest.stops;
driver.hint = () => (isCrowd() ? "Click a state to follow a member in it." : "Click a state to stop there.");
driver.shown = () => {
  showVariables();
  byId("member-form").hidden = !isCrowd() && !latest.member;
  byId("ask").hidden = !valueAt(frames.why, frame)?.some(({ verdict }) => verdict === "not tried");
};
KEYS["."] = byId("step").onclick = () => act({ verb: "step" });

byId("play").after(" ", byId("step"));
byId("time").after(byId("save"), byId("status"));
byId("why-frame").after(byId("ask"));
byId("diagram").after(byId("story"), byId("problem"));
// New frames replace the log's rows, which would lose a click that has begun on one.
byId("log").onpointerdown = () => { clicking = new Promise((done) => setTimeout(done, 400)); };
byId("problem").onclick = () => showProblem(null);
byId("ask").onclick = () => act({ verb: "ask" });
byId("filter").oninput = (event) => act({ verb: "filter", text: event.target.value });
byId("failure").onchange = (event) => act({ verb: "stop_at_failure", wanted: event.target.checked });
byId("member-form").onsubmit = (event) => {
  event.preventDefault();
  act({ verb: "follow", place: Number(byId("member").value) });
};
byId("send-form").onsubmit = (event) => {
  event.preventDefault();
  act({ verb: "send", line: byId("line").value });
};
addEventListener("pagehide", () => navigator.sendBeacon("leave"));
poll();
