// Drives the page from the recording inside it: plays it, and keeps the frame in the address.

let playing = null, addressTimer = null;

driver.stop = () => {
  cancelAnimationFrame(playing);
  playing = null;
  byId("play").textContent = "Play";
};

driver.playOrPause = () => {
  if (playing) return driver.stop();
  if (frame === frames.last) show(frames.first);
  const start = performance.now() - 1000 * frames.timeOf(frame);
  const hasTimes = frames.timeOf(frames.last) > frames.timeOf(frames.first);
  const advance = () => {
    show(hasTimes ? frames.frameAt((performance.now() - start) / 1000) : frame + 1);
    if (frame === frames.last) driver.stop(); else playing = requestAnimationFrame(advance);
  };
  byId("play").textContent = "Pause";
  playing = requestAnimationFrame(advance);
};

// Browsers refuse to change the address more than a few times a second.
driver.shown = () => {
  if (addressTimer || location.hash === "#" + frame) return;
  history.replaceState(null, "", "#" + frame);
  addressTimer = setTimeout(() => {
    addressTimer = null;
    driver.shown();
  }, 350);
};

const recorded = JSON.parse(byId("data").textContent);
setScene(recorded.scene);
addRun(recorded.run);
// page.html#120 opens at frame 120.
window.onhashchange = () => scrub(Number(location.hash.slice(1)));
window.onhashchange();
