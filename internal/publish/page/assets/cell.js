const fact = (term, ...content) => html("div", {}, html("dt", {}, term), html("dd", {}, content));

function againstKnown(cell) {
  if (isCommand(cell)) return "";
  if (cell.required) return {pass: "This meets the requirement.", fail: "This does not meet the requirement."}[cell.status];
  return {
    pass: "This agrees with what was known.", new: "Nothing was known of these versions before.",
    fail: `This is unexpected: these versions were known to ${cell.expected === "absent" ? "be without" : "have"} the bug.`,
  }[cell.status];
}

// The first line of a reason is a sentence, and any others are a program's output.
function drawSeen(cell, evidence) {
  const seen = evidence?.seen || (evidence?.findings ? cell.reason.split("\nIn the timeline, ")[0] : cell.reason);
  const [sentence, ...output] = seen.split("\n");
  return [html("p", {class: "reason"}, capital(sentence), cell.symptom && html("span", {class: "faint"}, ` (symptom: ${cell.symptom})`)),
    output.length > 0 && html("pre", {}, output.join("\n"))];
}

function drawFacts(cell, control, lead) {
  const evidence = evidenceOf(cell);
  const blamed = lead ? blamedBy(lead) : [];
  const verdict = ["reproduced", "absent", "passed", "failed"].includes(cell.outcome);
  return html("dl", {class: "facts"},
    fact(verdict ? "What happened" : "Why no verdict", drawSeen(cell, evidence)),
    cell.notRun && fact("Not the real thing", cell.notRun.join(" ")),
    cell.realNode && cell.backend === "kind" && fact("Ran on kind", capital(cell.realNode)),
    lead && fact(isDeparture(lead) ? "First difference" : lead.rule === "crash" ? "The crash" : "Who did it", html("p", {}, capital(lead.sentence))),
    lead?.differences && fact(headingFor(lead, blamed), blamed.length > 0 && drawDifferences(lead, blamed, true),
      lead.differences.length > blamed.length && drawAllDifferences(lead)),
    cell.known && fact("What is known", knownOf(cell)),
    cell.outcome === "reproduced" && evidence?.requirement && fact("Should be", evidence.requirement),
    cell.patched && fact("Not the release", (cell.standIns ?? []).filter(name => name.startsWith("patched")).join("; ") || "The scenario changed a program."),
    cell.workaround && fact("Workaround tried", cell.workaround),
    control && fact("Control", linkTo(control), " ", control.outcome === "absent" && "Without the trigger, ", control.reason.split("\n")[0]),
    servedBy(cell).length > 0 && fact("Control for", servedBy(cell).map(other => html("p", {}, `${other.variant} `, linkTo(other)))));
}

function drawRerun(cell) {
  const command = html("pre", {id: "rerun", tabindex: 0, role: "group", "aria-label": "The command"},
    cell.rerun.split(" ").map((word, i) => [i > 0 && " ", html("span", {}, word)]));
  const said = html("output", {id: "copied"});
  const copy = async () => {
    getSelection().selectAllChildren(command);
    try {
      await navigator.clipboard.writeText(cell.rerun);
      said.textContent = "Copied.";
    } catch {
      said.textContent = "The browser would not copy it. It is selected, so copy it by hand.";
    }
  };
  return [html("h2", {}, "Run it again"), cell.rerun.includes(" cells/") && faint("Run this in the folder of these results."), command, html("p", {}, html("button", {id: "copy", type: "button", click: copy}, "Copy the command"), " ", said)];
}

function section(title, items, draw) {
  return items?.length ? [html("h2", {}, title), draw(items)] : [];
}

const titleOf = cell => `${cell.label}: ${cell.scenario} / ${nameOf(cell)} on ${labels(cell).join(", ")}${cell.attempt > 1 ? `, attempt ${cell.attempt}` : ""}`;

function drawCell(cell) {
  const answer = answers.get(cell.scenario);
  const control = byId.get(cell.control);
  const findings = evidenceOf(cell)?.findings ?? [];
  const lead = ["reproduced", "failed"].includes(cell.outcome) ? findings[0] : undefined;
  const role = isControl(cell) ? `the ${nameOf(cell)}` : isCommand(cell) || cell.variant === "default" ? "" : `with the variant ${cell.variant}`;
  return [
    html("nav", {}, html("a", {href: addressOf("")}, "← All results")),
    html("h1", {tabindex: -1}, isCommand(cell) ? html("code", {}, answer.title) : answer.title),
    faint(cell.scenario, upstreamOf(answer)),
    html("div", {class: "card"},
      html("p", {class: "verdict"}, badgeOf(cell), " ", html("strong", {}, role), ` on ${labels(cell).join(", ")}${cell.attempt > 1 ? `, attempt ${cell.attempt}` : ""}. `,
        html(isUnexpected(cell) ? "strong" : "span", {class: isUnexpected(cell) ? "" : "faint"}, againstKnown(cell))),
      drawFacts(cell, control, lead)),
    !evidenceOf(cell) && cell.seconds > 0 && faint(`This page holds no more on this cell. Its evidence is in cells/${cell.id}.`),
    drawTimeline(cell, control),
    section("Also in the timeline", findings.filter(finding => finding !== lead), others => others.map(drawFinding)),
    drawRerun(cell),
    drawLogs(cell, lead),
    section("Over time", cell.past, nights => table("Earlier runs", ["run", "outcome"], nights.map(night => [night.date, night.summary]))),
    section("What the simulated node did not play", cell.assumptions, all => table("Assumptions", ["pod", "container", "image", "fields"],
      all.map(a => [a.pod, a.container, a.image, a.fields.join(", ")]))),
    section("What was not the real thing", cell.standIns, names => html("ul", {}, names.map(name => html("li", {}, name)))),
    section("Programs", cell.artifacts, all => table("Programs", ["name", "version", "source", "digest"], all.map(a => [a.name, a.version, a.source, html("code", {}, a.digest)]))),
  ];
}
