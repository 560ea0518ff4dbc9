// Sends commands to Python one at a time, so that each acts on the answer to the one before.

const PATIENCE_MILLISECONDS = 4000;
const SILENT =
  "Python is not answering. If it is busy, your click will count when it is free. " +
  "If the kernel has restarted, run the cell again.";
const GONE = "The kernel has restarted or stopped, and the game with it. Run the cell again for a new board.";

// `report` is told whether an answer is awaited, and of any trouble.
function makeMessenger(model, report) {
  const queue = [];
  let awaited = null;
  let timer;
  let isGone = false;

  function sendNext() {
    clearTimeout(timer);
    while (queue.length && !queue[0].isWanted()) queue.shift();
    const next = queue.shift();
    awaited = next ? Math.random().toString(36) : null;
    report(Boolean(next), "");
    if (!next) return;
    timer = setTimeout(() => report(false, SILENT), PATIENCE_MILLISECONDS);
    try {
      model.send({ do: next.command, value: next.value, id: awaited });
    } catch {
      giveUp(GONE);
    }
  }

  function giveUp(trouble) {
    clearTimeout(timer);
    [awaited, queue.length] = [null, 0];
    report(false, trouble);
  }

  function hear(message) {
    if (message.trouble) return giveUp(message.trouble);
    clearTimeout(timer);
    if (awaited) report(true, "");
  }

  // Jupyter says this when a kernel restarts, and when a connection drops or comes back.
  function noteConnection() {
    isGone = !isGone;
    giveUp(isGone ? GONE : "");
  }

  const listeners = { "msg:custom": hear, comm_live_update: noteConnection };
  for (const [event, listener] of Object.entries(listeners)) model.on(event, listener);
  return {
    send(command, value, isWanted = () => true) {
      if (command === "go" && queue.at(-1)?.command === "go") queue.pop(); // a slider sends many
      queue.push({ command, value, isWanted });
      if (!awaited) sendNext();
    },
    // Whether the person has done nothing that `frame` does not answer.
    isSettledBy: (frame) => !queue.length && (!awaited || frame.answers === awaited),
    answered(frame) {
      if (awaited && frame.answers === awaited) sendNext();
    },
    close() {
      clearTimeout(timer);
      for (const [event, listener] of Object.entries(listeners)) model.off(event, listener);
    },
  };
}
