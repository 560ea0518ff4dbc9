// Shows the frame that Python sends, and reports clicks. It knows no rules.
// Only `svg` and `lead_up` are markup, drawn and escaped by Python; all else is set as text.

const MILLISECONDS_PER_MOVE = 650;

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function makeSvg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function addBadge(svg, group, words) {
  const box = group.getBBox();
  // Inside a cell or a face, but under anything so small that it would be covered.
  const [x, y] = [box.x + box.width / 2, box.y + (box.height > 45 ? 0.83 * box.height : box.height + 5)];
  const width = 8 + 7.5 * words.length;
  const plate = makeSvg("rect", { x: x - width / 2, y: y - 8, width, height: 16, rx: 8 });
  svg.append(makeSvg("g", { class: "badge" }, plate, makeSvg("text", { x, y: y + 4 }, words)));
}

function drawBoard(board, frame, send) {
  board.innerHTML = frame.svg;
  for (const group of board.querySelectorAll("[data-pick]")) {
    const pick = group.dataset.pick;
    const legal = Boolean(frame.clickable?.includes(pick));
    group.classList.toggle("legal", legal);
    group.classList.toggle("picked", Boolean(frame.picked?.includes(pick)));
    group.classList.toggle("hinted", Boolean(frame.hinted?.includes(pick)));
    if (frame.clickable) group.onclick = () => send("pick", pick);
    if (legal) {
      Object.assign(group, { tabIndex: 0, role: "button", ariaLabel: pick });
      group.onkeydown = (event) => event.key === "Enter" && send("pick", pick);
    }
    if (Object.hasOwn(frame.badges, pick)) addBadge(board.firstChild, group, frame.badges[pick]);
  }
}

function controls(frame, send) {
  const buttons = frame.buttons.map((button) =>
    make("button", { disabled: !button.enabled, onclick: () => send(button.do, button.value) }, button.label),
  );
  if (frame.slider) {
    const { value, last } = frame.slider;
    const onchange = (event) => send("go", event.target.valueAsNumber);
    buttons.push(make("input", { type: "range", min: 0, max: last, value, ariaLabel: "move", onchange }));
  }
  const menus = frame.menus.map((menu) => {
    const options = menu.choices.map(([value, words]) => make("option", { selected: value === menu.chosen }, words));
    const onchange = (event) => send(menu.do, menu.choices[event.target.selectedIndex][0]);
    return make("label", {}, `${menu.label} `, make("select", { name: menu.do, onchange }, ...options));
  });
  return [...buttons, ...menus];
}

function lists(frame) {
  const list = (className, heading, lines) =>
    make("div", { className }, make("b", {}, heading), ...lines.map((line) => make("div", {}, line)));
  const found = [list("log", "Latest moves", frame.log.toReversed())];
  if (frame.advice) {
    const lines = frame.advice.moves.map(([move, number]) => `${number.padStart(5)}  ${move}`);
    found.push(list("advice", frame.advice.heading, lines));
  }
  return found;
}

function render({ model, el }) {
  const [board, prompt, notice, bar, below] = ["board", "prompt", "notice", "bar", "below"].map((className) =>
    make("div", { className }),
  );
  const root = make("div", { className: "ludix" }, board, prompt, bar, notice, below);
  notice.role = "status";
  el.append(root);
  let timer;

  function send(action, value) {
    if (root.classList.contains("busy")) return;
    root.classList.add("busy");
    model.send({ do: action, value });
  }

  // The opponents' moves pass by one at a time, before the position that they lead to.
  function show(leadUp) {
    clearTimeout(timer);
    root.classList.toggle("busy", leadUp.length > 0);
    if (leadUp.length > 0) {
      board.innerHTML = leadUp[0];
      timer = setTimeout(() => show(leadUp.slice(1)), MILLISECONDS_PER_MOVE);
      return;
    }
    const frame = model.get("frame");
    const focused = bar.contains(document.activeElement) ? [...bar.children].indexOf(document.activeElement) : -1;
    drawBoard(board, frame, send);
    prompt.textContent = frame.prompt;
    notice.textContent = frame.notice;
    bar.replaceChildren(...controls(frame, send));
    bar.children[focused]?.focus();
    below.replaceChildren(...lists(frame));
    root.dataset.frame = frame.number;
  }

  const update = () => show(model.get("frame").lead_up ?? []);
  model.on("change:frame", update);
  update();
  return () => {
    clearTimeout(timer);
    model.off("change:frame", update);
  };
}

export default { render };
