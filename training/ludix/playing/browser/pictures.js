// The picture: placing its sections, marking its picks, and moving among them by keyboard.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

// Each section gets an `svg` of its own, for the page to place. A picture with none is shown whole.
function placeSections(markup, { board, own, panels, caption }) {
  const whole = parseSvg(markup);
  const sections = (role) => [...whole.querySelectorAll(`[data-section=${role}]`)];
  const cutOut = (section) => {
    const { bounds } = section.dataset;
    const svg = makeSvg("svg", { viewBox: bounds, "font-family": whole.getAttribute("font-family") }, section);
    svg.style.setProperty("--width", bounds.split(" ")[2]);
    return svg;
  };
  board.ariaLabel = whole.querySelector("title")?.textContent ?? "";
  const labels = sections("caption").flatMap((section) => [...section.children]);
  caption.replaceChildren(...lines(labels.map((label) => label.textContent)));
  own.replaceChildren(...sections("own").map(cutOut));
  panels.replaceChildren(...sections("panel").map(cutOut));
  board.replaceChildren(sections("main").map(cutOut)[0] ?? whole);
}

function markPicks(table, frame) {
  for (const group of table.querySelectorAll("[data-pick]")) {
    const { pick } = group.dataset;
    const legal = Boolean(frame.clickable?.includes(pick));
    group.classList.toggle("legal", legal);
    group.classList.toggle("picked", frame.picked.includes(pick));
    group.classList.toggle("hinted", frame.hinted.includes(pick));
    if (legal) {
      const holds = group.querySelector("title")?.textContent;
      Object.assign(group, { tabIndex: -1, role: "button", ariaLabel: holds ? `${pick}, ${holds}` : pick });
    }
    if (Object.hasOwn(frame.badges, pick)) addBadge(group, frame.badges[pick]);
  }
}

function addBadge(group, words) {
  const box = group.getBBox();
  // Where the picture says; else inside a face, but under anything so small that it would be covered.
  const y = Number(group.dataset.badgeY ?? box.y + (box.height > 45 ? 0.83 * box.height : box.height + 5));
  const [x, width] = [box.x + box.width / 2, 8 + 7.5 * words.length];
  const plate = makeSvg("rect", { x: x - width / 2, y: y - 7.5, width, height: 15, rx: 7.5 });
  group.ownerSVGElement.append(makeSvg("g", { class: "badge" }, plate, makeSvg("text", { x, y: y + 4 }, words)));
}

// All the picks under a click, innermost first: a tile in a hand is inside its seat.
function picksAround(element) {
  const group = element?.closest("[data-pick]");
  return group ? [group.dataset.pick, ...picksAround(group.parentElement)] : [];
}

function middleOf(element) {
  const box = element.getBoundingClientRect();
  return [box.x + box.width / 2, box.y + box.height / 2];
}

function nearest(groups, cost) {
  const costs = groups.map((group) => cost(middleOf(group)));
  const least = Math.min(...costs);
  return least < Infinity ? groups[costs.indexOf(least)] : undefined;
}

// Left and right go through every choice in turn, so that none is out of reach. Up and down go by eye.
function neighbour(legal, from, key) {
  const [across, down] = ARROWS[key];
  if (across || !legal.includes(from)) return legal.at((legal.indexOf(from) + (across || 1)) % legal.length);
  const [x, y] = middleOf(from);
  return nearest(legal, ([toX, toY]) => ((toY - y) * down > 4 ? Math.hypot(2 * (toX - x), toY - y) : Infinity));
}

// The picture is one stop for Tab. Within it, the arrows move a cursor among the legal picks.
function makePicture(table, places, send) {
  const legalPicks = () => [...table.querySelectorAll(".legal")];
  let cursor = { pick: null, at: null };
  let takesClicks = false;

  function putCursor(group, withFocus) {
    for (const each of legalPicks()) each.tabIndex = each === group ? 0 : -1;
    if (withFocus) (group ?? places.board).focus({ preventScroll: true });
  }

  table.addEventListener("focusin", ({ target }) => {
    if (!target.dataset.pick) return;
    cursor = { pick: target.dataset.pick, at: middleOf(target) };
    putCursor(target, false);
  });
  const click = (picks) => takesClicks && picks.length > 0 && send("pick", picks);
  table.addEventListener("click", ({ target }) => click(picksAround(target)));
  // A redraw between the press and the release would swallow the click.
  let pressed = null;
  table.addEventListener("pointerdown", ({ target, button }) => (pressed = button === 0 ? target : null));
  table.addEventListener("pointerup", () => {
    if (pressed && !pressed.isConnected) click(picksAround(pressed));
    pressed = null;
  });
  table.addEventListener("keydown", (event) => {
    const [key, target] = [event.key, focusedIn(table)];
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (key in ARROWS && !takesClicks) send("step", ARROWS[key][0] + ARROWS[key][1]);
    else if (key in ARROWS) neighbour(legalPicks(), target, key)?.focus();
    else if (key === "Escape" && takesClicks) send("back");
    else if (key !== "Enter" && key !== " ") return;
    else if (target.dataset.pick && !event.repeat) send("pick", [target.dataset.pick]);
    event.preventDefault();
  });
  // The browser would move the focus to the page, and the next key would go to the notebook.
  places.board.tabIndex = places.own.tabIndex = places.panels.tabIndex = -1;

  return {
    // Shows a picture in passing, with nothing marked.
    glimpse(markup) {
      if (focusedIn(table)) places.board.focus({ preventScroll: true });
      placeSections(markup, places);
    },
    show(frame) {
      const hadFocus = Boolean(focusedIn(table));
      this.glimpse(frame.svg);
      markPicks(table, frame);
      takesClicks = frame.clickable !== null;
      const legal = legalPicks();
      const wanted =
        table.querySelector(".legal.hinted") ??
        legal.find((group) => group.dataset.pick === cursor.pick) ??
        nearest(legal, ([x, y]) => (cursor.at ? Math.hypot(x - cursor.at[0], y - cursor.at[1]) : 0));
      places.board.tabIndex = wanted ? -1 : 0;
      putCursor(wanted, hadFocus);
    },
    focus: () => putCursor(table.querySelector(".legal[tabindex='0']"), true),
  };
}
