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

const banner = make("div", { className: "alert", role: "alert" });
document.querySelector("main").append(banner);

// Every tab follows the game. While the server is gone, the board says so and takes no move.
async function follow(catchUp) {
  if (!document.hidden) banner.textContent = await catchUp().then(() => "", (error) => error.message);
  document.querySelector(".ludix").inert = Boolean(banner.textContent);
  setTimeout(follow, MILLISECONDS_BETWEEN_LOOKS, catchUp);
}

renderInPage(ask).then(follow, (error) => (banner.textContent = error.message));
