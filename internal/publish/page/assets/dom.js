const part = id => document.getElementById(id);

// Everything is built from nodes and text, so nothing that a cluster or a scenario wrote can become markup.
function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

function html(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== undefined && value !== false) node.setAttribute(name, value);
  }
  return fill(node, children);
}

const faint = (...children) => html("p", {class: "faint"}, children);
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const unique = items => [...new Set(items)];

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    const name = key(item);
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name).push(item);
  }
  return groups;
}

function table(name, headings, rows) {
  return html("div", {class: "scroll", tabindex: 0, role: "group", "aria-label": name}, html("table", {class: "plain"},
    html("thead", {}, html("tr", {}, headings.map(text => html("th", {scope: "col"}, text)))),
    html("tbody", {}, rows.map(row => html("tr", {}, row.map(content => html("td", {}, content)))))));
}

// A fold draws what it holds only once it is opened.
function fold(summary, draw) {
  const body = html("div", {});
  return html("details", {toggle: () => body.hasChildNodes() || fill(body, draw())}, html("summary", {}, summary), body);
}

const run = JSON.parse(part("run").textContent);
const cells = run.cells.map((cell, index) => ({...cell, index}));
const byId = new Map(cells.map(cell => [cell.id, cell]));
const answers = new Map((run.answers ?? []).map(answer => [answer.scenario, answer]));
const byControl = groupBy(cells, cell => cell.control);

const isControl = cell => cell.variant === "control";
const isCommand = cell => cell.scenario === "exec" && cell.variant === "command";
const servedBy = control => byControl.get(control.id) ?? [];
const outcomeOf = cell => isControl(cell) && cell.outcome === "absent" ? "healthy" : cell.outcome;

function evidenceOf(cell) {
  return cell && (cell.evidence ??= JSON.parse(part(`evidence-${cell.index}`)?.textContent ?? "null"));
}

function nameOf(...alike) {
  const served = unique(alike.flatMap(servedBy).map(cell => cell.variant));
  return served.length ? `control for ${served.join(", ")}` : alike[0].variant;
}

function labels(cell) {
  const imported = new Set((cell.artifacts ?? []).filter(a => a.source === "imported").map(a => a.name));
  return [
    ...Object.entries(cell.versions ?? {}).map(([axis, version]) => `${axis} ${version}${imported.has(axis) ? " (imported)" : ""}`),
    ...Object.entries(cell.featureGates ?? {}).map(([gate, on]) => `${gate}=${on}`),
    ...(cell.nodes > 1 ? [`${cell.nodes} nodes`] : []),
    `backend ${cell.backend}`,
  ];
}

const outcomes = {
  reproduced: {symbol: "●", meaning: "the bug was seen"},
  absent: {symbol: "○", meaning: "the healthy behaviour was seen instead"},
  healthy: {symbol: "✓", meaning: "a control worked: the same steps without the bug's trigger"},
  failed: {symbol: "✗", meaning: "the command failed"},
  passed: {symbol: "✓", meaning: "the command passed"},
  inconclusive: {symbol: "?", meaning: "it ran, but the evidence does not settle it"},
  error: {symbol: "!", meaning: "kuberepro or the cluster failed"},
  unavailable: {symbol: "∅", meaning: "a version could not be obtained"},
  skipped: {symbol: "–", meaning: "it does not apply to these versions or this machine"},
};

function badge(outcome, words, attributes = {}) {
  return html(attributes.href ? "a" : "span", {...attributes, class: `badge ${outcome} ${attributes.class ?? ""}`},
    html("span", {"aria-hidden": "true"}, `${outcomes[outcome]?.symbol ?? ""}\u00a0`), words);
}

const isUnexpected = cell => cell.status === "fail" && cell.outcome !== "failed";
const badgeOf = (cell, attributes) => badge(outcomeOf(cell), cell.label, {...attributes, class: isUnexpected(cell) ? "unexpected" : ""});
const linkTo = cell => badgeOf(cell, {href: addressOf(cell.id), "data-cell": cell.id});

const knownOf = ({known}) => `The bug is ${known.join("; ")}.`;

function upstreamOf({upstream = []}) {
  const words = address => address.replace(/^https:\/\/github\.com\/([^/]+\/[^/]+)\/(?:issues|pull)\/(\d+)$/, "$1#$2");
  return upstream.map(address => [" · ", /^https?:\/\//.test(address) ? html("a", {href: address, rel: "noreferrer"}, words(address)) : address]);
}
