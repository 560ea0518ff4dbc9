// Shows the frames that Python sends, and reports clicks and keys. It knows no rules.
// `model` is anywidget's, or a page's stand-in for it. `screens.py` lists what a frame holds.

const MILLISECONDS_PER_MOVE = 650;
const KEYS =
  "By keyboard, Tab reaches the board and each control. On the board the arrows move, " +
  "Enter or Space clicks, and Escape lets go.";

function layOut() {
  const parts = {};
  const part = (className, ...children) => (parts[className] = make("div", { className }, ...children));
  const folder = (title, content) => make("details", {}, make("summary", {}, title), content);
  const waiting = part("waiting", "Thinking… ", make("small", {}, "A first time compiles, for up to a minute."));
  const aside = part("aside", part("advice"), part("legend"), part("caption"), part("notes"));
  const talk = [part("ask", part("prompt"), part("actions")), part("status", waiting, part("notice"))];
  part(
    "ludix",
    part("bar"),
    part(
      "layout",
      part("table", part("board"), part("side", part("panels"), aside)),
      part("talk", ...talk),
      part("review", part("verdict"), part("graph"), part("points"), part("summary")),
      part("log"),
    ),
    part("folders", folder("Rules", part("rules")), folder("Options", part("setup"))),
  );
  parts.prompt.ariaLive = "polite";
  parts.notice.role = "status";
  parts.board.role = "group";
  Object.assign(parts.log, { tabIndex: 0, role: "log", ariaLabel: "Latest moves" });
  return parts;
}

function showWords(parts, frame) {
  parts.prompt.textContent = frame.prompt;
  const moves = frame.log.map((line, index) => make("div", {}, line, " ", make("i", {}, frame.events[index])));
  parts.log.replaceChildren(...moves.reverse());
  const advice = frame.advice?.moves.map(([move, number]) => `${number.padStart(5)}  ${move}`);
  parts.advice.replaceChildren(...(advice ? [make("b", {}, frame.advice.heading), ...lines(advice)] : []));
  parts.legend.replaceChildren(...lines(frame.legend));
  parts.notes.replaceChildren(...lines(frame.notes));
  parts.rules.replaceChildren(make("ul", {}, ...lines([...frame.rules, ...(frame.clickable ? [KEYS] : [])], "li")));
  parts.rules.parentElement.hidden = !parts.rules.textContent;
}

function showReview(parts, review, send) {
  parts.review.hidden = !review;
  parts.graph.replaceChildren(...(review ? [parseSvg(review.svg)] : []));
  parts.verdict.textContent = review?.verdict ?? "";
  parts.summary.replaceChildren(...lines(review?.summary ?? []));
  fillRow(parts.points, buttonControls(review?.buttons ?? [], "bar"), send, true);
}

function render({ model, el }) {
  const parts = layOut();
  const root = parts.ludix;
  // Keys pressed on the board are the board's: a notebook would take `d d` to delete the cell.
  root.dataset.lmSuppressShortcuts = "true";
  root.tabIndex = -1;
  root.addEventListener("keydown", (event) => event.key === "Tab" || event.stopPropagation());
  el.append(root);

  let leadUpTimer = null;
  const messenger = makeMessenger(model, (isWaiting, trouble) => {
    root.classList.toggle("busy", isWaiting);
    showNotice(trouble);
  });
  const picture = makePicture(parts.table, parts, send);
  parts.graph.onclick = ({ target }) => {
    const step = target.closest("[data-step]")?.dataset.step;
    if (step) send("go", Number(step));
  };

  // Whoever clicks or types has seen enough of the moves passing by.
  const skipLeadUp = () => leadUpTimer && show([]);
  root.addEventListener("keydown", skipLeadUp, { capture: true });

  function send(...command) {
    skipLeadUp();
    messenger.send(...command);
  }

  function showNotice(trouble) {
    const { notice, failed } = model.get("frame");
    parts.notice.textContent = trouble || notice;
    parts.notice.classList.toggle("failed", Boolean(trouble || failed));
  }

  // The opponents' moves pass by one at a time, before the position that they lead to.
  function show(leadUp) {
    clearTimeout(leadUpTimer);
    leadUpTimer = leadUp.length ? setTimeout(() => show(leadUp.slice(1)), MILLISECONDS_PER_MOVE) : null;
    if (leadUp.length) return picture.glimpse(leadUp[0]);
    const frame = model.get("frame");
    const [focused, isSettled] = [focusedIn(root), messenger.isSettledBy(frame)];
    picture.show(frame);
    fillRow(parts.bar, barControls(frame), send, isSettled);
    fillRow(parts.actions, buttonControls(frame.buttons, "prompt"), send, true);
    whenChanged(parts.setup, frame.setup, () => setupForm(frame.setup, send));
    parts.setup.parentElement.hidden = !frame.setup.length;
    showWords(parts, frame);
    showReview(parts, frame.review, send);
    showNotice("");
    if (focused && !focusedIn(root)) picture.focus();
    root.dataset.frame = frame.number;
  }

  function update() {
    const frame = model.get("frame");
    show(messenger.isSettledBy(frame) ? frame.lead_up : []);
    messenger.answered(frame);
  }

  model.on("change:frame", update);
  show([]);
  return () => {
    clearTimeout(leadUpTimer);
    messenger.close();
    model.off("change:frame", update);
  };
}

// What a page uses in place of anywidget's model. `answer` gives the frame that follows a message.
async function renderInPage(answer) {
  const listeners = {};
  const model = {
    get: () => frame,
    on: (event, listener) => (listeners[event] = listener),
    async send(message) {
      listeners["msg:custom"]({ heard: true });
      try {
        frame = await answer(message);
      } catch (error) {
        return listeners["msg:custom"]({ trouble: error.message });
      }
      listeners["change:frame"]();
    },
  };
  let frame = await answer({ do: "show" });
  render({ model, el: document.querySelector("main") });
}
