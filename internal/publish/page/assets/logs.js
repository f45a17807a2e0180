const linesAtOnce = 200;
const linesAround = 2;
const clusterLogs = /^(etcd|kube-(apiserver|controller-manager|scheduler)|simulated-node|kube-system_.*)\.log$/;

// Terraform logs an object a line, with its text under "@message".
function readable(text) {
  try {
    const {"@timestamp": time, "@message": message, diagnostic} = text.includes('"@message"') ? JSON.parse(text) : {};
    return message ? [time, message, diagnostic?.detail && `\n${diagnostic.detail}`].filter(Boolean).join(" ") : text;
  } catch {
    return text;
  }
}

// linesOf numbers the lines as the file does. The numbers of a tail whose file was not counted are not known.
function linesOf(log, whole) {
  const texts = (whole?.text ?? log.tail).replace(/\n$/, "").split("\n");
  const skipped = whole ? whole.skipped ?? 0 : Math.max(0, log.lines - texts.length);
  const lines = texts.map((text, i) => ({log: log.name, text: readable(text), index: i, number: skipped + i + 1, late: i >= texts.length - (log.afterVerdict ?? 0)}));
  return {name: log.name, lines, partial: skipped !== 0, total: skipped + texts.length};
}

function highlight(text, pattern) {
  return pattern ? text.split(pattern).map((piece, i) => i % 2 ? html("mark", {}, piece) : piece) : text;
}

function drawLines(lines, pattern, named) {
  return lines.map((line, i) => [
    named && line.log !== lines[i - 1]?.log && html("div", {class: "divider"}, line.log),
    line.log === lines[i - 1]?.log && line.index > lines[i - 1].index + 1 && html("div", {class: "gap"}, "⋯"),
    line.late && !(lines[i - 1]?.late && lines[i - 1].log === line.log) && html("div", {class: "divider"}, "after the verdict"),
    html("div", {class: "line", "data-number": line.number || ""}, html("span", {}, highlight(line.text, pattern))),
  ]);
}

function drawLogs(cell, lead) {
  const {logs: stored = [], texts = {}} = evidenceOf(cell) ?? {};
  if (!stored.length) return [];
  const blamed = name => lead?.sentence.startsWith(name.replace(/\.log$/, " "));
  const rank = ({name}) => name === "command.log" ? 0 : blamed(name) ? 1 : !clusterLogs.test(name) ? 2 : name === "kube-controller-manager.log" ? 3 : 4;
  const logs = stored.map(log => linesOf(log, texts[log.name])).sort((a, b) => rank(a) - rank(b));
  const status = html("output", {id: "found", "aria-live": "polite"});
  const notes = html("div", {});
  const box = html("div", {id: "lines", tabindex: 0, role: "group", "aria-label": "The lines of the log"});
  const draw = () => {
    const wanted = setting("find");
    const chosen = logs.filter(log => log.name === setting("log"));
    const searched = chosen.length ? chosen : wanted ? logs : logs.slice(0, 1);
    const pattern = wanted && new RegExp(`(${wanted.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i");
    const hits = searched.map(log => log.lines.map(line => !pattern || pattern.test(line.text)));
    const lines = searched.flatMap((log, n) => log.lines.filter((_, i) => hits[n].slice(Math.max(0, i - linesAround), i + linesAround + 1).includes(true)));
    // A search starts at its first match, and a log at the verdict.
    const verdict = pattern ? 0 : lines.findLastIndex(line => !line.late) + 1;
    let from = Math.max(0, verdict - linesAtOnce);
    let to = pattern ? linesAtOnce : verdict + 3;
    const more = (words, count, widen) => count > 0 && html("button", {type: "button", click: () => {
      const below = box.scrollHeight - box.scrollTop;
      widen();
      show();
      if (words === "earlier") box.scrollTop = box.scrollHeight - below;
      box.focus({preventScroll: true});
    }}, `Show ${words} lines (${count} more)`);
    const show = () => fill(box, more("earlier", from, () => from = Math.max(0, from - 5 * linesAtOnce)),
      drawLines(lines.slice(from, to), pattern, searched.length > 1), more("later", lines.length - to, () => to += 5 * linesAtOnce));
    show();
    box.hidden = !lines.length;
    requestAnimationFrame(() => box.scrollTop = pattern ? 0 : box.scrollHeight);
    status.textContent = `${plural(hits.flat().filter(Boolean).length, pattern ? "matching line" : "line")} in ${searched.length > 1 ? `${searched.length} logs` : searched[0].name}`;
    fill(notes, (run.trimmed ?? []).map(sentence => faint(`To fit in the bundle, ${sentence}.`)), searched.filter(log => log.partial).map(log =>
      faint(`This page holds only the last ${plural(log.lines.length, "line")}${log.total ? ` of ${log.total}` : ""}. The rest is in cells/${cell.id}/logs/${log.name}, in the run's folder or its bundle.`)));
  };
  const input = ({target}) => {
    remember(target.id, target.value);
    draw();
  };
  draw();
  return [
    html("h2", {id: "logs"}, "Logs"),
    html("form", {role: "search", "aria-label": "Logs", autocomplete: "off", input, submit: event => event.preventDefault()},
      html("label", {}, "Find ", html("input", {id: "find", type: "search", value: setting("find")})),
      html("label", {}, "In ", html("select", {id: "log"}, html("option", {value: ""}, "any log"),
        logs.map(log => html("option", {selected: log.name === setting("log")}, log.name)))), status),
    notes, box,
  ];
}
