// The list of what happened. Frames that read the same are folded, and only the rows in view exist as elements.

function makeLog(data, seek) {
  // Browsers will not make an element much taller than TALLEST, so a longer list moves faster than its scroll bar.
  const LINE = 18, PADDING = 11, TALLEST = 8e6;
  const box = byId("log"), sheet = byId("rows"), { at, values } = data.happened;
  const rows = [];
  let height = 0, current = null, extra = 0, scrolled = 0, ownScroll = 0;

  for (let start = 0, end = 0; start < at.length; start = end) {
    while (end < at.length && values[end] === values[start]) end++;
    const fold = { first: at[start], last: at[end - 1], count: end - start, rows: [] };
    data.happenings[values[start]].changes.forEach((change, place) => {
      const size = PADDING + LINE * (1 + (change.effects ? 1 : 0) + change.sources.length);
      fold.rows.push({ fold, change, place, top: height, size, shift: 0 });
      height += size;
    });
    rows.push(...fold.rows);
  }

  // The current rows wrap, so that they can be read whole, and push the later ones down.
  const topOf = (row) => row.top + (row.fold === current ? row.shift : row.fold.first > current?.first ? extra : 0);
  const room = () => Math.max(1, height + extra - box.clientHeight);
  const ratio = () => (height + extra > TALLEST ? room() / (TALLEST - box.clientHeight) : 1);

  function rowElement(row) {
    const { fold, change, place } = row;
    const item = element("div", `row ${change.kind}${fold === current ? " current" : ""}`);
    const counts = [];
    if (change.count > 1) counts.push(`×${change.count}`);
    if (fold.count > 1 && place === 0) counts.push(`${fold.count} times, to ${fold.last}`);
    item.style.top = topOf(row) - scrolled + box.scrollTop + "px";
    item.append(element("span", "at", place === 0 ? String(fold.first) : ""), element("span", "cause", change.cause));
    if (counts.length) item.append(element("span", "count", counts.join(", ")));
    if (change.effects) item.append(element("span", "effects", change.effects));
    item.append(...change.sources.map((source) => element("span", "source", source)));
    item.onclick = () => seek(fold.first);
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

  const rowIndexAt = (frame) => lastIndex(rows.length, (i) => rows[i].fold.first <= frame);

  function show(frame) {
    const fold = rows[rowIndexAt(frame)]?.fold;
    if (fold === current) return;
    current = fold;
    measure();
    if (fold) {
      const top = fold.rows[0].top, bottom = fold.rows.at(-1).top + fold.rows.at(-1).size + extra;
      if (top < scrolled || bottom > scrolled + box.clientHeight) {
        scrolled = top - Math.max(0, box.clientHeight - (bottom - top)) / 2;
      }
    }
    scrolled = clamp(Math.round(scrolled), 0, room());
    box.scrollTop = scrolled / ratio();
    ownScroll = box.scrollTop;
    render();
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
  return {
    show,
    before: (frame) => rows[rowIndexAt(frame - 1)]?.fold.first ?? 0,
    after: (frame) => rows[rowIndexAt(frame) + 1]?.fold.first ?? data.last,
  };
}
