// Sends commands to Python one at a time, so that each acts on the answer to the one before.

const [MILLISECONDS_TO_BE_HEARD, MILLISECONDS_TO_ANSWER] = [4000, 60000];
const SILENT =
  "Python has not answered. If it is busy, your click will count when it is free. " +
  "If its kernel has stopped, run the cell again.";
const GONE = "The kernel has restarted or stopped, and the game with it. Run the cell again for a new board.";

// `report` is told whether an answer is awaited, and of any trouble.
function makeMessenger(model, report) {
  const queue = [];
  let awaited = null;
  let timer;
  let isOverdue = false; // then the message may be lost, and the next click must not wait for it

  function waitFor(milliseconds) {
    clearTimeout(timer);
    isOverdue = false;
    report(Boolean(awaited), "");
    if (!awaited) return;
    timer = setTimeout(() => {
      isOverdue = true;
      report(false, SILENT);
    }, milliseconds);
  }

  function sendNext() {
    while (queue.length && !queue[0].isWanted()) queue.shift();
    const next = queue.shift();
    awaited = next ? Math.random().toString(36) : null;
    waitFor(MILLISECONDS_TO_BE_HEARD);
    if (!next) return;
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

  const listeners = {
    "msg:custom": ({ trouble }) => (trouble ? giveUp(trouble) : waitFor(MILLISECONDS_TO_ANSWER)),
    comm_live_update: () => giveUp(GONE), // JupyterLab's word for a restart
  };
  for (const [event, listener] of Object.entries(listeners)) model.on(event, listener);
  return {
    send(command, value, isWanted = () => true) {
      if (command === "go" && queue.at(-1)?.command === "go") queue.pop(); // a slider sends many
      queue.push({ command, value, isWanted });
      if (!awaited || isOverdue) sendNext();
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
