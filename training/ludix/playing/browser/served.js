// Starts the board in the page of `ludix play --web`. The page's own address holds the token.

renderInPage(async (message) => {
  const response = await fetch(location.href, { method: "POST", body: JSON.stringify(message) }).catch(() => {
    throw new Error("The server is not answering. If it was stopped, run ludix play --web again.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}).catch((error) => document.querySelector("main").append(error.message));
