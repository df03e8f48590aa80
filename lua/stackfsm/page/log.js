// The list of what happened. Frames that read the same are folded, and only the rows in view exist as elements.

function makeLog(seek) {
  // Browsers will not make an element much taller than TALLEST, so a longer list moves faster than its scroll bar.
  const LINE = 18, PADDING = 11, TALLEST = 8e6;
  const box = byId("log"), sheet = byId("rows");
  const opened = new Set(); // the first frame of each run of repeats that is not folded
  let frames = null, frame = 0, rows = [], height = 0, current = null, extra = 0, scrolled = 0, ownScroll = 0;

  // A fold is one or more frames, from `first`, that share rows. `repeats` is the run that it is, or is part of.
  function addFold(start, repeats) {
    const { at, values } = frames.happened, fold = { first: at[start], repeats, rows: [] };
    values[start].changes.forEach((change, place) => {
      const size = PADDING + LINE * (1 + (change.effects ? 1 : 0) + change.sources.length);
      fold.rows.push({ fold, change, place, top: height, size, shift: 0 });
      height += size;
    });
    rows.push(...fold.rows);
  }

  function setFrames(given) {
    if (given !== frames) opened.clear();
    [frames, rows, height, current] = [given, [], 0, null];
    const { at, values } = frames.happened;
    for (let start = 0, end = 0; start < at.length; start = end) {
      while (end < at.length && values[end].identity === values[start].identity) end++;
      const repeats = { first: at[start], last: at[end - 1], count: end - start };
      if (!opened.has(repeats.first)) addFold(start, repeats);
      else for (let i = start; i < end; i++) addFold(i, repeats);
    }
  }

  // The current rows wrap, so that they can be read whole, and push the later ones down.
  const topOf = (row) => row.top + (row.fold === current ? row.shift : row.fold.first > current?.first ? extra : 0);
  const room = () => Math.max(1, height + extra - box.clientHeight);
  const ratio = () => (height + extra > TALLEST ? room() / (TALLEST - box.clientHeight) : 1);

  function foldButton({ first, last, count }) {
    const button = element("button", "count", `${count} times, to ${last}`);
    button.setAttribute("aria-expanded", opened.has(first));
    button.onclick = (event) => {
      event.stopPropagation();
      if (!opened.delete(first)) opened.add(first);
      setFrames(frames);
      current = rows[rowIndexAt(frame)]?.fold;
      measure();
      const top = topOf(rows[rowIndexAt(first - 1) + 1]);
      scrollTo(opened.has(first) ? top : scrolled);
    };
    return button;
  }

  function rowElement(row) {
    const { fold, change, place } = row, { happened } = frames;
    const item = element("div", `row ${change.kind}${fold === current ? " current" : ""}`);
    const at = fold === current ? happened.at[indexAt(happened, frame)] : fold.first;
    const cause = change.cause + (change.count > 1 ? `  ×${change.count}` : "");
    item.style.top = topOf(row) - scrolled + box.scrollTop + "px";
    item.append(element("span", "at", place === 0 ? String(at) : ""), element("span", "cause", cause));
    if (place === 0 && fold.repeats.count > 1 && fold.first === fold.repeats.first) item.append(foldButton(fold.repeats));
    if (change.effects) item.append(element("span", "effects", change.effects));
    item.append(...change.sources.map((source) => element("span", "source", source)));
    item.onclick = () => seek(at);
    return item;
  }

  function render() {
    const rowAt = (y) => Math.max(0, lastIndex(rows.length, (i) => topOf(rows[i]) <= y));
    sheet.replaceChildren(...rows.slice(rowAt(scrolled), rowAt(scrolled + box.clientHeight) + 1).map(rowElement));
  }

  function measure() {
    const own = current?.rows ?? [], items = own.map(rowElement);
    sheet.replaceChildren(...items);
    extra = 0;
    own.forEach((row, i) => {
      row.shift = extra;
      extra += items[i].offsetHeight - row.size;
    });
    sheet.style.height = Math.min(height + extra, TALLEST) + "px";
  }

  const rowIndexAt = (wanted) => lastIndex(rows.length, (i) => rows[i].fold.first <= wanted);

  function show(wanted) {
    frame = wanted;
    const fold = rows[rowIndexAt(frame)]?.fold;
    if (fold === current) return render();
    current = fold;
    measure();
    if (fold) {
      const top = fold.rows[0].top, bottom = fold.rows.at(-1).top + fold.rows.at(-1).size + extra;
      if (top < scrolled || bottom > scrolled + box.clientHeight) {
        scrolled = top - Math.max(0, box.clientHeight - (bottom - top)) / 2;
      }
    }
    scrollTo(scrolled);
  }

  function scrollTo(y) {
    scrolled = clamp(Math.round(y), 0, room());
    box.scrollTop = scrolled / ratio();
    ownScroll = box.scrollTop;
    render();
  }

  // The frame of the change before or after this frame; with `pastRepeats`, of the fold.
  function neighbour(direction, pastRepeats) {
    const [from, step] = direction < 0 ? [frame - 1, 0] : [frame, 1];
    const found = pastRepeats ? rows[rowIndexAt(from) + step]?.fold.first : frames.happened.at[indexAt(frames.happened, from) + step];
    return found ?? (direction < 0 ? frames.first : frames.last);
  }

  box.onscroll = () => {
    if (box.scrollTop === ownScroll) return;
    ownScroll = null;
    scrolled = box.scrollTop * ratio();
    render();
  };
  new ResizeObserver(() => {
    measure();
    render();
  }).observe(box);
  return { setFrames, show, neighbour };
}
