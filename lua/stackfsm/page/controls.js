// The debugger's own parts of the page: the list of machines, the variables, the events and a story's page.
// live.js gives them `act`, which asks the server to do something.

// Changes elements in place, since a click is lost if its element goes between the press and the release.
function fillList(box, items, make, fill) {
  while (box.children.length > items.length) box.lastChild.remove();
  items.forEach((item, i) => fill(box.children[i] ?? box.appendChild(make()), item, i));
}

function setText(node, text) {
  if (node.textContent !== text) node.title = node.textContent = text;
}

function parent(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

function showGames(games, member) {
  const makeGame = () => parent("div", element("h3", ""), parent("div"), element("p", ""));
  const makeItem = () => parent("button", element("span", "name"), element("span", "state"));
  fillList(byId("games"), games, makeGame, ({ children: [heading, box, rest] }, { name, list, total }, game) => {
    heading.hidden = games.length === 1;
    setText(heading, name);
    setText(rest, total > list.length ? `and ${total - list.length} more` : "");
    fillList(box, list, makeItem, (button, item) => {
      const hasNamesake = list.some((other) => other !== item && other.name === item.name);
      const members = item.is_shown && member ? `member ${member}` : `${item.members?.toLocaleString("en")} members`;
      setText(button.firstChild, hasNamesake ? `${item.name} #${item.id}` : item.name);
      setText(button.lastChild, item.members === undefined ? item.state ?? "" : members);
      button.setAttribute("aria-pressed", item.is_shown);
      button.onclick = () => act({ verb: "show", game: game + 1, id: item.id });
    });
  });
  if (games.some(({ total }) => total > 8)) byId("filter").hidden = false;
}

// A story's variable that has no type is written as in Lua.
function writeVariable({ name, type, index }, box) {
  const value = type === "boolean" ? box.checked : type === "number" ? Number(box.value.trim() || NaN) : box.value;
  if (type === "number" && !Number.isFinite(value)) showProblem(`${box.value} is not a number`);
  else act(type === "nil" ? { verb: "send", line: `${name} = ${value}` } : { verb: "set", var: index + 1, value });
  box.blur();
}

// A crowd has values only for its shared variables.
function showVariables() {
  const shown = frames.scene.vars.map((item, index) => ({ ...item, index })).filter(({ index }) => frames.vars[index].at.length);
  byId("vars-panel").hidden = shown.length === 0;
  fillList(byId("vars"), shown, () => parent("label", element("span", ""), parent("input")), (label, { name, type, index }) => {
    const box = label.lastChild, value = valueAt(frames.vars[index], frame), kind = type === "boolean" ? "checkbox" : "text";
    setText(label.firstChild, name);
    if (box.getAttribute("type") !== kind) box.type = kind;
    box.onchange = () => writeVariable({ name, type, index }, box);
    if (box !== document.activeElement) Object.assign(box, type === "boolean" ? { checked: value } : { value: valueText(value) });
  });
}

function showButtons(box, buttons) {
  fillList(box, buttons, () => Object.assign(parent("button"), { type: "button" }), (button, [text, action]) => {
    setText(button, text);
    button.onclick = () => act(action);
  });
}

function showEvents(events) {
  const buttons = events.map((name, i) => [name, { verb: "send", event: i + 1 }]);
  showButtons(byId("events"), buttons.filter(([name]) => !/^(done|popped)\.|\*$/.test(name)));
}

function showStory(story) {
  byId("story").hidden = !story;
  if (!story) return;
  setText(byId("speaker"), story.speaker ?? "");
  setText(byId("words"), story.text);
  const choices = story.choices.map((text, i) => [text, { verb: "send", line: `choose ${i + 1}` }]);
  showButtons(byId("choices"), choices.length ? choices : [["Go on", { verb: "send", line: "click" }]]);
}

function showProblem(text) {
  Object.assign(byId("problem"), { hidden: !text, textContent: text ?? "" });
}
