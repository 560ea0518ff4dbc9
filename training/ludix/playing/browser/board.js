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
  const waiting = part("waiting", "Thinking… ", make("small", {}, "A first time compiles, which can take a minute or two."));
  const aside = part("aside", part("advice"), part("legend"), part("caption"), part("notes"));
  const talk = [part("ask", part("prompt"), part("actions")), part("status", waiting, part("notice")), part("reminder")];
  part(
    "ludix",
    part("alert"),
    part("bar"),
    part(
      "layout",
      part("table", part("board"), part("side", part("own"), part("panels"), aside)),
      part("talk", ...talk),
      part("review", part("verdict"), part("graph"), part("points"), part("summary")),
      part("log"),
    ),
    part("folders", folder("Rules", part("rules")), folder("Options", part("setup"))),
  );
  parts.prompt.ariaLive = "polite";
  parts.notice.role = "status";
  parts.alert.role = "alert";
  parts.board.role = "group";
  Object.assign(parts.log, { tabIndex: 0, role: "log", ariaLabel: "Latest moves" });
  return parts;
}

function showWords(parts, frame) {
  parts.prompt.textContent = frame.prompt;
  parts.reminder.textContent = frame.reminder;
  parts.alert.textContent = frame.alert;
  const event = (words) => (words ? [" — ", make("i", {}, words)] : []);
  const moves = frame.log.map((line, index) => make("div", {}, line, ...event(frame.events[index])));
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

// Keys pressed on the board are the board's: a notebook would take `d d` to delete the cell, and Ctrl+Enter to
// run it again. Ctrl or Cmd with a letter, as in saving, still goes to the application, unless it edits a field.
function keepKeys(root) {
  const isForTheApplication = ({ ctrlKey, metaKey, key }) =>
    (ctrlKey || metaKey) && key.length === 1 && !(focusedIn(root)?.tagName === "INPUT" && /[acvxyz]/i.test(key));
  // Jupyter reads this attribute, perhaps before the key gets to the board.
  const claim = (event) => root.toggleAttribute("data-lm-suppress-shortcuts", !isForTheApplication(event));
  window.addEventListener("keydown", claim, { capture: true });
  root.addEventListener("keydown", (event) => event.key === "Tab" || isForTheApplication(event) || event.stopPropagation());
  return () => window.removeEventListener("keydown", claim, { capture: true });
}

// Gives a function that tells at which frame the person was looking when they began their latest click or key.
// The second half of a double click, and a key that is held down, began with the first.
function watchGestures(root) {
  const fresh = () => ({ seen: Number(root.dataset.seen), again: false });
  let [gesture, before, isKeyDown] = [null, null, false];
  const begin = () => ([before, gesture] = [gesture, fresh()]);
  const repeat = () => (gesture = { seen: (before ?? gesture).seen, again: true });
  const listeners = {
    pointerdown: begin,
    mousedown: ({ detail }) => detail > 1 && repeat(),
    keydown(event) {
      isKeyDown = true;
      begin();
      if (event.repeat) repeat();
    },
    keyup: () => (isKeyDown = false),
    click: ({ detail }) => detail === 0 && !isKeyDown && begin(), // as a screen reader clicks
    input: begin,
  };
  for (const [type, listener] of Object.entries(listeners)) root.addEventListener(type, listener, { capture: true });
  return () => gesture ?? fresh();
}

function render({ model, el }, troubles = null) {
  const parts = layOut();
  const root = parts.ludix;
  const [releaseKeys, gesture] = [keepKeys(root), watchGestures(root)];
  root.tabIndex = -1;
  el.append(root);

  let leadUpTimer = null;
  const messenger = makeMessenger(model, troubles, (isWaiting, trouble) => {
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

  function send(command, value, isWanted) {
    skipLeadUp();
    messenger.send({ do: command, value, ...gesture() }, isWanted);
  }

  function showNotice(trouble) {
    const frame = model.get("frame");
    const { notice, failed } = trouble ?? (messenger.isOwn(frame) || frame.number === 1 ? frame : {});
    parts.notice.textContent = notice ?? "";
    parts.notice.classList.toggle("failed", Boolean(failed));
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
    showNotice(null);
    if (focused && !focusedIn(root)) picture.focus();
    root.dataset.frame = frame.number;
  }

  // On a phone, the control that was used may be far from its result.
  function scrollToAnswer(frame) {
    if (frame.failed) parts.notice.scrollIntoView({ block: "nearest" });
    else if (frame.scene === frame.number) parts.board.scrollIntoView({ block: "nearest" });
  }

  function update() {
    const frame = model.get("frame");
    show(messenger.isSettledBy(frame) ? frame.lead_up : []);
    root.dataset.seen = frame.number;
    if (messenger.isOwn(frame)) scrollToAnswer(frame);
    messenger.answered(frame);
  }

  model.on("change:frame", update);
  show([]);
  root.dataset.seen = model.get("frame").number;
  return () => {
    releaseKeys();
    clearTimeout(leadUpTimer);
    messenger.close();
    model.off("change:frame", update);
  };
}

// What a page uses in place of anywidget's model. `answer` gives the frame that follows a message. It returns a
// function that asks whether another tab has brought a newer frame, and shows it.
async function renderInPage(answer) {
  const listeners = {};
  let [begun, ended] = [0, 0];
  const take = (next) => {
    frame = next;
    listeners["change:frame"]();
  };
  const model = {
    get: () => frame,
    on: (event, listener) => (listeners[event] = listener),
    send(message) {
      begun++;
      const fail = (error) => listeners["msg:custom"]({ trouble: error.message });
      answer(message).finally(() => ended++).then(take, fail);
    },
  };
  let frame = await answer({ since: 0 });
  render({ model, el: document.querySelector("main") });
  return async () => {
    const settled = ended;
    const newer = begun === settled ? await answer({ since: frame.number }) : null;
    if (newer && begun === settled) take(newer); // or else a command's answer is newer still
  };
}
