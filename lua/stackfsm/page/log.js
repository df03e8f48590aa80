// The list of what happened. Frames that read the same are folded, and only the rows in view exist as elements.

function makeLog(data, seek) {
  const LINE = 18, PADDING = 11;
  const box = byId("log"), { at, values } = data.happened;
  const rows = [];
  let height = 0, current = null;

  for (let start = 0, end = 0; start < at.length; start = end) {
    while (end < at.length && values[end] === values[start]) end++;
    const fold = { first: at[start], last: at[end - 1], count: end - start, top: height };
    data.happenings[values[start]].changes.forEach((change, place) => {
      const size = PADDING + LINE * (1 + (change.effects ? 1 : 0) + change.triggers.length);
      rows.push({ fold, change, place, top: height, size });
      height += size;
    });
    fold.bottom = height;
  }
  byId("rows").style.height = height + "px";

  function rowElement({ fold, change, place, top, size }) {
    const row = element("div", `row ${change.kind}${fold === current ? " current" : ""}`);
    const counts = [];
    if (change.count > 1) counts.push(`×${change.count}`);
    if (fold.count > 1 && place === 0) counts.push(`${fold.count} times, to ${fold.last}`);
    row.style.cssText = `top: ${top}px; height: ${size}px`;
    row.append(element("span", "at", place === 0 ? String(fold.first) : ""), element("span", "cause", change.cause));
    if (counts.length) row.append(element("span", "count", counts.join(", ")));
    if (change.effects) row.append(element("span", "effects", change.effects));
    for (const { file = "?", line, source, text } of change.triggers) {
      row.append(element("span", "source", `${file.split(/[/\\]/).pop()}:${line} ${source ?? text}`));
    }
    row.onclick = () => seek(fold.first);
    return row;
  }

  function render() {
    const rowAt = (y) => Math.max(0, lastIndex(rows.length, (i) => rows[i].top <= y));
    const inView = rows.slice(rowAt(box.scrollTop), rowAt(box.scrollTop + box.clientHeight) + 1);
    byId("rows").replaceChildren(...inView.map(rowElement));
  }

  const foldAt = (frame) => rows[lastIndex(rows.length, (i) => rows[i].fold.first <= frame)]?.fold;

  function show(frame) {
    current = foldAt(frame);
    if (current && (current.top < box.scrollTop || current.bottom > box.scrollTop + box.clientHeight)) {
      box.scrollTop = current.top - Math.max(0, box.clientHeight - (current.bottom - current.top)) / 2;
    }
    render();
  }

  box.onscroll = render;
  new ResizeObserver(render).observe(box);
  return {
    show,
    before: (frame) => foldAt(frame - 1)?.first ?? 0,
    after: (frame) => rows[lastIndex(rows.length, (i) => rows[i].fold.first <= frame) + 1]?.fold.first ?? data.last,
  };
}
