// Sends commands to Python one at a time, so that each acts on the answer to the one before.

const [MILLISECONDS_TO_BE_HEARD, MILLISECONDS_TO_ANSWER] = [4000, 60000];

// `report` is told whether an answer is awaited, and of any trouble. `troubles` has a notebook's words for
// it. A page has none, since it learns at once if a request fails.
function makeMessenger(model, troubles, report) {
  const tab = Math.random().toString(36);
  const queue = [];
  let [awaited, sent] = [null, 0];
  let timer;
  let isOverdue = false; // then the message may be lost, and the next click must not wait for it

  function waitFor(milliseconds, trouble) {
    clearTimeout(timer);
    isOverdue = false;
    report(Boolean(awaited), null);
    if (!awaited || !troubles) return;
    timer = setTimeout(() => {
      isOverdue = true;
      report(false, { notice: troubles[trouble], failed: trouble === "silent" });
    }, milliseconds);
  }

  function sendNext() {
    while (queue.length && !queue[0].isWanted()) queue.shift();
    const next = queue.shift();
    awaited = next ? `${tab}:${++sent}` : null;
    waitFor(MILLISECONDS_TO_BE_HEARD, "silent");
    if (!next) return;
    try {
      model.send({ ...next.message, id: awaited });
    } catch {
      giveUp(troubles.gone);
    }
  }

  function giveUp(notice) {
    clearTimeout(timer);
    [awaited, queue.length] = [null, 0];
    report(false, { notice, failed: true });
  }

  const listeners = {
    "msg:custom": ({ trouble }) => (trouble ? giveUp(trouble) : waitFor(MILLISECONDS_TO_ANSWER, "slow")),
    comm_live_update: () => giveUp(troubles.gone), // JupyterLab's word for a restart
  };
  for (const [event, listener] of Object.entries(listeners)) model.on(event, listener);
  return {
    send(message, isWanted = () => true) {
      if (message.do === "go" && queue.at(-1)?.message.do === "go") queue.pop(); // a slider sends many
      queue.push({ message, isWanted });
      if (!awaited || isOverdue) sendNext();
    },
    // Whether `frame` answers this tab, and not another that shows the same board.
    isOwn: (frame) => frame.answers.startsWith(`${tab}:`),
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
