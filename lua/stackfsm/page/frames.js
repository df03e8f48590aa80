// The frames that the page has. They come in runs, as page/run.lua packs them: one in a trace, many in the debugger.

function makeFrames(scene) {
  const frames = {
    scene, first: 0, last: -1, stack: newSeries(), happened: newSeries(), why: newSeries(), members: newSeries(),
    vars: scene.vars.map(newSeries),
    counts: new Map(), // of a crowd: a series for each state
    visited: new Set(), // the nodes that were ever active
  };
  const times = [];

  function extend(series, more, items) {
    more.at.forEach((frame, i) => {
      series.at.push(frame);
      series.values.push(items ? items[more.values[i]] : more.values[i]);
    });
  }

  frames.append = (run) => {
    if (times.length === 0) frames.first = run.first;
    times.push(run.time);
    for (let frame = run.first + 1; frame <= run.last; frame++) times.push(times.at(-1) + valueAt(run.dt, frame));
    frames.last = run.last;
    // Equal happenings of two runs are two objects, which must still fold.
    for (const happening of run.happenings) happening.identity = JSON.stringify(happening);
    extend(frames.stack, run.stack, run.stacks);
    extend(frames.happened, run.happened, run.happenings);
    extend(frames.why, run.why);
    extend(frames.members, run.members);
    run.vars.forEach((series, i) => extend(frames.vars[i], series));
    for (const series of run.counts) {
      if (!frames.counts.has(series.node)) frames.counts.set(series.node, newSeries());
      extend(frames.counts.get(series.node), series);
      if (series.values.some((count) => count > 0)) frames.visited.add(series.node);
    }
    const lists = run.stacks.flatMap((stack) => [stack.active, stack.covered]).concat(run.happenings.map((one) => one.touched));
    for (const node of lists.flat()) frames.visited.add(node);
  };

  frames.dropBefore = (first) => {
    if (first <= frames.first) return;
    const drop = (series, count) => [series.at, series.values].forEach((list) => list.splice(0, Math.max(0, count)));
    // A value lasts until the next, so the one that was current stays. A happening does not last.
    for (const series of [frames.stack, frames.why, frames.members, ...frames.vars, ...frames.counts.values()]) {
      drop(series, indexAt(series, first));
    }
    drop(frames.happened, indexAt(frames.happened, first - 1) + 1);
    times.splice(0, first - frames.first);
    frames.first = first;
  };

  frames.timeOf = (frame) => times[frame - frames.first];
  frames.frameAt = (seconds) => frames.first + lastIndex(times.length, (i) => times[i] <= seconds);
  return frames;
}
