let opened;

function showOverview(cameFrom) {
  for (const name of filters) part(name).value = setting(name);
  drawMatrix();
  document.title = `${view.id ? "No such result" : part("heading").textContent} · kuberepro`;
  part("notice").hidden = !view.id;
  if (view.id) {
    fill(part("notice"), "This run has no result called ", html("code", {}, view.id), ". The link may be from another run. These are the results that it has.").focus();
  } else if (cameFrom) {
    ([...part("matrix").querySelectorAll("a")].find(link => link.dataset.cell === cameFrom.id) ?? part("heading")).focus();
  }
}

function route() {
  const cameFrom = opened;
  view = readAddress();
  opened = byId.get(view.id);
  part("overview").hidden = Boolean(opened);
  part("cell").hidden = !opened;
  fill(part("cell"), opened && drawCell(opened));
  if (!opened) return showOverview(cameFrom);
  document.title = `${titleOf(opened)} · kuberepro`;
  part("cell").querySelector("h1").focus();
  if (part("logs") && (setting("find") || setting("log"))) part("logs").scrollIntoView();
  else scrollTo(0, 0);
}

setUpOverview();
addEventListener("hashchange", route);
addEventListener("keydown", ({key, target}) => {
  // In a search that holds text, Escape clears it.
  if (key === "Escape" && opened && !(target.type === "search" && target.value)) location.hash = addressOf("");
});
route();
