// What opens over the game and leaves it as it is: the rules, the finished games, and a game's review.

const isDialogOpen = () => Boolean(document.querySelector("dialog[open]"));

/** Opens a dialog with the text `waiting`, until `load` has given its content or an error. */
async function showDialog(name, waiting, load) {
  const dialog = document.querySelector(`dialog.${name}`), placeholder = html("p", {}, waiting);
  setChildren(dialog.querySelector(":scope > div"), placeholder);
  dialog.showModal();
  const content = await load().catch((error) => html("p", { class: "problem" }, error.status ? error.message : "The command has stopped."));
  placeholder.replaceWith(content); // which does nothing if the dialog has been opened again since
  return content;
}

function showRules() {
  const lessons = document.querySelector(".lessons > div");
  document.querySelector("dialog.rules").showModal();
  if (!lessons.hasChildNodes()) addLessons(lessons);
}

const showGames = () => showDialog("games", "", async () => html("ol", {}, (await request("games")).games.reverse().map(({ id, text }) =>
  html("li", {}, html("span", {}, html("b", {}, `Game ${id}. `), text), html("button", { type: "button", class: "act", onclick: () => showReview(id) }, "Review")))));

async function showReview(id) {
  const load = async () => html("iframe", { title: `The review of game ${id}`, sandbox: "allow-scripts", srcdoc: (await request(`review/${id}`)).html });
  (await showDialog("review", "The bot master is going through the game. That takes some seconds…", load)).focus();
}
