// With more choices of versions than this, they run down the page, and the variants across.
const mostColumns = 4;

const statuses = {fail: "differs", pass: "agrees", new: "nothing was known"};

// A skipped cell has no programs, so it is placed by its versions alone.
const placeOf = cell => labels(cell).map(label => label.replace(" (imported)", "")).join("\n");

// Each control has a row of its own, so that two of them can be told apart.
const roleOf = cell => isControl(cell) ? `control\n${servedBy(cell)[0]?.variant}` : cell.variant;

function drawPast({past = []}) {
  const symbol = ({summary}) => /^absent|^reproduced 0 /.test(summary) ? "○" : /^reproduced(,|$| (\d+) of \2 )/.test(summary) ? "●" : /^reproduced/.test(summary) ? "◐" : "·";
  return past.length > 1 && html("span", {class: "faint", title: "earlier runs, oldest first"}, past.slice(-14).map(symbol).join(""));
}

function drawGrid(name, members) {
  const places = [...groupBy(members, placeOf).values()].map(alike => ({members: alike, labels: labels(alike.find(cell => cell.artifacts) ?? alike[0])}));
  const common = places[0].labels.filter(label => places.every(place => place.labels.includes(label)));
  for (const place of places) place.name = place.labels.filter(label => !common.includes(label)).join("\n") || "result";
  const variants = [...groupBy(members, roleOf).values()].sort((a, b) => isControl(a[0]) - isControl(b[0]))
    .map(alike => ({members: alike, name: nameOf(...alike), note: alike[0].workaround && "workaround"}));
  const [corner, rows, columns, columnOf] = places.length > mostColumns ? ["versions", places, variants, roleOf] : ["variant", variants, places, placeOf];
  const heading = (scope, {name, note}) => html("th", {scope}, name, note && [" ", html("span", {class: "tag"}, note)]);
  const drawRow = row => {
    const found = groupBy(row.members, columnOf);
    return html("tr", {}, heading("row", row), columns.map(column => html("td", {"data-column": columns.length > 1 && column.name},
      found.has(columnOf(column.members[0])) && html("div", {}, found.get(columnOf(column.members[0])).map(cell => [cell.rate, linkTo(cell), drawPast(cell)])))));
  };
  return html("div", {class: Math.max(places.length, columns.length) > mostColumns && "large"},
    html("div", {class: "scroll"}, html("table", {class: columns.length > 1 ? "grid stacks" : "grid", "aria-label": `The results of ${name}`},
      html("thead", {}, html("tr", {}, html("th", {scope: "col"}, corner), columns.map(column => heading("col", column)))),
      html("tbody", {}, rows.map(drawRow)))),
    faint(`On ${common.join(", ") || "the versions above"}.`));
}

// What is known of the first plain variant follows what this run measured.
function drawAnswer({lines}, members) {
  const plain = members.find(cell => cell.known && !cell.patched && !cell.workaround);
  const known = plain ? [{label: "Known before this run", text: knownOf(plain)}] : [];
  return html("dl", {class: "answer"}, [...lines, ...known].map(line =>
    html("div", {class: `${line.outcome ?? ""} ${line.unexpected ? "unexpected" : ""}`}, html("dt", {}, line.label), html("dd", {}, line.text))));
}

function drawScenario([name, members]) {
  const answer = answers.get(name);
  return html("section", {class: "card"},
    html("h2", {}, isCommand(members[0]) ? html("code", {}, answer.title) : answer.title), faint(name, upstreamOf(answer)),
    html("div", {class: "beside"}, drawAnswer(answer, members), drawGrid(name, members)));
}

function wordsOf(cell) {
  const {title, upstream = []} = answers.get(cell.scenario);
  return cell.words ??= [cell.id, cell.scenario, title, ...upstream, nameOf(cell), cell.label, cell.symptom, cell.reason,
    cell.workaround && `workaround ${cell.workaround}`, cell.patched && "patched", ...labels(cell)].join(" ").toLowerCase();
}

function drawMatrix() {
  const words = setting("q").toLowerCase().split(/\s+/);
  const shown = cells.filter(cell => ["", outcomeOf(cell)].includes(setting("outcome")) && ["", cell.status].includes(setting("status"))
    && words.every(word => wordsOf(cell).includes(word)));
  const scenarios = [...groupBy(shown, cell => cell.scenario)].sort((a, b) => b[1].some(isUnexpected) - a[1].some(isUnexpected));
  part("shown").textContent = `${shown.length} of ${plural(cells.length, "result")}`;
  fill(part("matrix"), scenarios.map(drawScenario),
    shown.length < cells.length && html("p", {}, !shown.length && "No result matches. ", html("a", {href: "#"}, "Show every result")));
}

function drawLegend() {
  const seen = Object.keys(outcomes).filter(outcome => cells.some(cell => outcomeOf(cell) === outcome));
  const note = (test, term, meaning) => cells.some(test) && html("li", {}, html("strong", {}, term), ` ${meaning}`);
  fill(part("legend"), seen.map(outcome => html("li", {}, badge(outcome, outcome), ` ${outcomes[outcome].meaning}`)),
    note(cell => cell.missing, "missing", "the part of the run that had this cell gave no result"),
    note(cell => cell.patched, "patched", "the scenario changed a program, so this is not the release"),
    note(isUnexpected, "FAIL", "this differs from what the scenario expects"));
  part("outcome").append(...seen.map(outcome => html("option", {}, outcome)));
  part("status").append(...Object.entries(statuses).map(([value, words]) => html("option", {value}, words)));
}

function setUpOverview() {
  const ofCommand = cells.length > 0 && cells.every(isCommand);
  part("heading").textContent = ofCommand ? "Where does the command pass?" : `Which versions have ${answers.size === 1 ? "this bug" : "these bugs"}?`;
  part("purpose").textContent = `For each result, kuberepro ${ofCommand ? "ran the command" : "took a bug's steps"} on a cluster with those versions. Open one to see its evidence.`;
  part("status").parentElement.hidden = ofCommand;
  drawLegend();
  part("filters").addEventListener("submit", event => event.preventDefault());
  part("filters").addEventListener("input", ({target}) => {
    remember(target.id, target.value);
    drawMatrix();
  });
}
