// Starts the board in the page of `ludix play --web`. The page's own address holds the token.

const MILLISECONDS_BETWEEN_LOOKS = 400;
const STOPPED =
  "The server is not answering. If it was stopped, run ludix play --web again, with --resume if it had a record.";

async function ask(message) {
  const response = await fetch(location.href, { method: "POST", body: JSON.stringify(message) }).catch(() => {
    throw new Error(STOPPED);
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// Every tab follows the game. A server that is gone is reported at the next click.
async function follow(catchUp) {
  if (!document.hidden) await catchUp().catch(() => {});
  setTimeout(follow, MILLISECONDS_BETWEEN_LOOKS, catchUp);
}

renderInPage(ask).then(follow, (error) => document.querySelector("main").append(error.message));
