// Starts the board in the page of `ludix replay --html`, which holds each frame as a list of shared pieces.

const saved = JSON.parse(document.querySelector("script[type='application/json']").textContent);
let [step, framesShown] = [0, 0];

renderInPage(async (message) => {
  const wanted = { go: message.value, step: step + message.value }[message.do] ?? step;
  step = Math.min(Math.max(wanted, 0), saved.frames.length - 1);
  const frame = JSON.parse(saved.frames[step].map((piece) => saved.pieces[piece]).join(""));
  return { ...frame, number: ++framesShown, answers: String(message.id) };
});
