const shapes = {create: "▲", change: "●", delete: "✖", refused: "!", "no-op": "○", conflict: "~", status: "·"};
const deeds = {create: "created", change: "changed", delete: "deleted", refused: "was refused", "no-op": "wrote to no effect", conflict: "met a conflict", status: "set its status"};
const firstLanes = 10;
const colours = 6;
// A detail that does not count its objects has at most this many lanes, of the objects that its own cell found notable.
const uncountedLanes = 14;

const marksOf = evidence => (evidence.lanes ?? []).flatMap(lane => lane.marks);
const endOf = evidence => [...marksOf(evidence), ...evidence.steps ?? []].reduce((end, mark) => Math.max(end, mark.at), 0);

// The busiest actors get the colours. Each lane also names its actors in words.
function actorsOf(marks) {
  return [...groupBy(marks.filter(mark => mark.actor), mark => mark.actor)].sort((a, b) => b[1].length - a[1].length).map(([actor]) => actor);
}

// sharedSteps lines up the steps of both sides. A step that only one of them took gets a row with a gap.
function sharedSteps(sides) {
  const rows = [];
  sides.forEach(({steps = []}, side) => {
    let next = 0;
    steps.forEach((step, i) => {
      let at = rows.findIndex((row, index) => index >= next && row.name === step.what);
      if (at < 0) {
        at = i === steps.length - 1 ? rows.length : next;
        rows.splice(at, 0, {name: step.what, sides: []});
      }
      rows[at].sides[side] = {from: step.at, to: steps[i + 1]?.at ?? endOf(sides[side])};
      next = at + 1;
    });
  });
  return rows;
}

// sharedLanes has a row for each object of either side, those that matter most first.
function sharedLanes(sides) {
  const lanes = sides.flatMap(({lanes = []}, side) => lanes.map(lane => ({...lane, side})));
  const weight = lane => (lane.examined ? 1e6 : lane.routine ? -1e6 : 0) + lane.marks.length;
  return [...groupBy(lanes, lane => lane.object)].map(([name, alike]) => {
    const own = sides.map((_, side) => alike.find(lane => lane.side === side));
    const routine = alike.every(lane => lane.routine);
    const changed = unique(alike.map(lane => lane.counts?.some(count => count.what === "change")));
    const differs = !routine && unique(own.map((lane, side) => turnover(lane, sides[side])).filter(Boolean)).length > 1
      || alike.some(lane => lane.examined) && changed.includes(true) && changed.includes(false);
    return {name, sides: own, routine, differs, weight: Math.max(...alike.map(weight)) + differs * 1e3, start: Math.min(...alike.map(lane => lane.marks[0]?.at ?? 0))};
  }).sort((a, b) => b.weight - a.weight);
}

// turnover says how often an object was created and deleted. It is undefined where that was not recorded.
function turnover(lane, {objects = 0, lanes = []}) {
  if (objects < lanes.length || !lane && objects > lanes.length) return undefined;
  return ["create", "delete"].map(what => (lane?.counts ?? []).reduce((sum, count) => sum + (count.what === what ? count.times : 0), 0)).join();
}

function inWords(lane) {
  const counts = lane.counts ?? [...groupBy(lane.marks, mark => `${mark.what} ${mark.actor}`).values()].map(alike => ({...alike[0], times: alike.length}));
  const weighty = counts.filter(count => !["status", "conflict"].includes(count.what));
  const deed = ({what, times}) => `${deeds[what] ?? what}${times > 1 ? ` ×${times}` : ""}`;
  const words = [...groupBy(weighty.length ? weighty : counts, count => count.actor)].map(([actor, own]) => `${actor ?? ""} ${own.map(deed).join(", ")}`.trim());
  return words.join("; ") + (lane.omitted && !lane.counts ? `; and ${lane.omitted} more` : "");
}

function whyNoLane({objects, lanes = []}) {
  if (objects ? objects > lanes.length : lanes.length >= uncountedLanes) return "not recorded: see timeline.jsonl";
  return objects ? "no writes" : "not created or deleted";
}

function drawLanes(sides, names, actors, rows) {
  const seconds = Math.max(1, ...sides.map(endOf));
  const percent = at => `${(100 * at / seconds).toFixed(2)}%`;
  const ends = sides.map(side => `--end: ${percent(endOf(side))}`);
  const colour = actor => `actor${Math.min(Math.max(0, actors.indexOf(actor)), colours - 1)}`;
  const track = (side, ...marks) => html("div", {class: "track", style: ends[side], "aria-hidden": "true"}, marks);
  const drawRow = (row, draw) => html("tr", {class: row.differs && "differs"},
    html("th", {scope: "row"}, row.name, row.differs && [" ", html("span", {class: "tag"}, "differs")]), sides.map((_, side) => html("td", {}, draw(row.sides[side], side))));
  const drawStep = (step, side) => !step ? html("small", {}, "not here") : [
    track(side, html("b", {style: `left: ${percent(step.from)}; width: ${percent(step.to - step.from)}`, title: `from ${step.from} s to ${step.to} s`})),
    html("span", {class: "unseen"}, `at ${step.from} s`)];
  const drawLane = (lane, side) => !lane ? html("small", {}, whyNoLane(sides[side])) : [
    track(side, lane.marks.map(mark => html("i", {class: colour(mark.actor), style: `left: ${percent(mark.at)}`, "data-shape": shapes[mark.what], title: `${mark.at} s: ${mark.what} ${mark.actor ?? ""}`}))),
    html("small", {}, inWords(lane))];
  const axis = () => html("div", {class: "axis"}, [0, .5, 1].map(share => html("span", {}, `${+(share * seconds).toFixed(1)} s`)));
  const group = (name, members, draw) => members.length > 0 && html("tbody", {class: name.toLowerCase()},
    html("tr", {class: "group"}, html("th", {scope: "row"}, name), names.map(side => html("td", {}, html("strong", {}, side), axis()))), members.map(row => drawRow(row, draw)));
  return html("table", {class: "lanes", style: `--sides: ${sides.length}`, "aria-label": `The timeline of ${names.join(" and ")}`},
    group("Objects", rows.toSorted((a, b) => a.start - b.start), drawLane), group("Steps", sharedSteps(sides), drawStep));
}

function drawEvents(name, {lanes = [], steps = []}) {
  const events = [...steps.map(step => ({...step, actor: "kuberepro"})), ...lanes.flatMap(lane => lane.marks.map(mark => ({...mark, object: lane.object})))];
  return fold(`${name}, event by event`, () => table(name, ["seconds", "object", "what", "who"], events.sort((a, b) => a.at - b.at).map(e => [String(e.at), e.object, e.what, e.actor])));
}

function drawTimeline(cell, control) {
  const sides = [evidenceOf(cell), evidenceOf(control)].filter(Boolean);
  if (!evidenceOf(cell)?.lanes && !evidenceOf(cell)?.steps) return [];
  const names = [isControl(cell) ? "This control" : isCommand(cell) ? "The command" : `Variant ${cell.variant}`, "Its control"].slice(0, sides.length);
  const all = sharedLanes(sides);
  const first = all.filter(row => !row.routine).slice(0, firstLanes);
  const figure = html("div", {});
  const draw = () => {
    const rows = setting("lanes") ? all : first;
    const marks = rows.flatMap(row => row.sides.flatMap(lane => lane?.marks ?? []));
    const actors = actorsOf(marks);
    fill(figure,
      html("p", {class: "key"}, Object.entries(shapes).filter(([what]) => marks.some(mark => mark.what === what)).map(([what, shape]) => html("span", {}, `${shape} ${deeds[what]}`))),
      html("p", {class: "key"}, actors.map((actor, i) => html("span", {class: `actor${Math.min(i, colours - 1)}`}, `■ ${actor}`))),
      drawLanes(sides, names, actors, rows));
  };
  draw();
  const toggle = ({target}) => {
    remember("lanes", target.checked ? "all" : "");
    draw();
  };
  const thinned = sides.some(({lanes = [], objects}) => objects > lanes.length || lanes.some(lane => lane.omitted));
  return [
    html("h2", {}, "Timeline"),
    faint("Time runs from the first step, and is shaded once the cell has ended. Counts end at the verdict.",
      all.some(row => row.differs) && " An object differs if it was created or deleted more often on one side, or if a condition reads it and only one side changed it.", thinned && " Where marks are many, only some are drawn, and timeline.jsonl has them all.",
      control && sides.length < 2 && ` This page does not hold the control's timeline, which is in cells/${control.id}.`),
    all.length > first.length && html("label", {}, html("input", {id: "lanes", type: "checkbox", checked: Boolean(setting("lanes")), change: toggle}), ` Show ${plural(all.length - first.length, "more object")}`),
    figure, sides.map((side, i) => drawEvents(names[i], side)),
  ];
}
