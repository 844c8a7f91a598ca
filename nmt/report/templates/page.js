const data = JSON.parse(document.getElementById("data").textContent);
const attention = new Map(data.attention);
const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
const PAGE = 10;
// For each kind of fault: what a source has to keep, and what an output may do to it.
const KINDS = {
  placeholders: ["placeholders", "a lost, misplaced or invented placeholder or brace"],
  numbers: ["numbers", "a changed or invented number"],
  terms: ["glossary terms", "a missed glossary term"],
};

// A fault is [kind, what went wrong, the text that it concerns].
function sentenceCard(set, row, chosen, pattern) {
  const entry = (label, figure, language, nodes) => [
    element("dt", {}, element("span", {}, label), element("span", {}, figure)),
    element("dd", { dir: set.directions[language], lang: set.languages[language].replaceAll("_", "-") }, ...nodes),
  ];
  const faults = (system) => system.faults[row] ?? [];
  const broken = (...systems) => systems.flatMap(faults).map((fault) => fault[2]);
  const references = set.references.map((lines) => lines[row]).filter((text, place) => text || !place);

  const label = `Source, line ${set.lines[row]}${set.seen.includes(row) ? ", seen in training" : ""}`;
  const source = entry(label, "", 0, painted(set.sources[row], { broken: broken(...chosen), pattern }));
  const wanted = references.flatMap((text, place) => {
    const found = chosen.map((system) => matchLengths(text, [system.outputs[row]]));
    const omitting = (index) => found.filter((lengths) => !lengths[index]).length;
    const wrap = (index) => (omitting(index) ? ["span", `omitted by${omitting(index)}`] : null);
    return entry(references.length > 1 ? `Reference ${place + 1}` : "Reference", text ? "" : "none", 1, painted(text, { wrap, pattern }));
  });
  const outputs = chosen.flatMap((system) => {
    const lengths = matchLengths(system.outputs[row], references);
    const wrap = (index) => (lengths[index] ? ["mark", `n${lengths[index]}`] : null);
    return entry(system.name, system.bleu[row], 1, painted(system.outputs[row], { wrap, broken: broken(system), pattern }));
  });
  const notes = chosen.filter((system) => faults(system).length).map((system) =>
    element("p", { className: "fault" }, system.name, ...faults(system).flatMap(([, what, text], place) =>
      [`${place ? "," : ""} ${what}`, ...(text ? [" ", element("code", {}, text)] : [])])));
  return element("li", { className: "card", tabIndex: -1 }, element("dl", {}, ...source, ...wanted, ...outputs), ...notes);
}

const hasFault = (system, row, only) => system.faults[row]?.some(([kind]) => kind === only);

function whyEmpty(set, chosen, only, faulty, found) {
  const names = chosen.map((system) => system.name).join(" or "), query = `“${byId("search").value.trim()}”`;
  if (!found.length) return `No source, reference or output of ${names} contains ${query}.`;
  const [things, fault] = KINDS[only];
  if (faulty.length) return `No sentence that contains ${query} has ${fault}. Without the search, ${number(faulty.length)} would show.`;
  const others = set.systems.filter((system) => set.lines.some((_, row) => hasFault(system, row, only))).map((system) => system.name);
  const reason = set.keeps.includes(only) ? "" : `The sources of this set have no ${things}. `;
  return `${reason}No output of ${names} has ${fault}.${others.length ? ` Try ${others.join(" or ")}.` : ""}`;
}

function showSentences(set, limit) {
  const only = byId("only").value, pattern = searchPattern(byId("search").value);
  const [first, second] = ["first", "second"].map((id) => set.systems.find((system) => system.name === byId(id).value));
  const chosen = [...new Set([first, second])], all = [...set.lines.keys()];
  const lead = (row) => first.bleu[row] - second.bleu[row];
  const key = { differ: (row) => -Math.abs(lead(row)), first: (row) => -lead(row), second: lead, line: (row) => row }[byId("order").value];
  const isFaulty = (row) => only === "all" || chosen.some((system) => hasFault(system, row, only));
  const found = all.filter((row) => !pattern || [set.sources, ...set.references, first.outputs, second.outputs].some((texts) => contains(texts[row], pattern)));
  const rows = found.filter(isFaulty).sort((one, other) => key(one) - key(other));
  const count = rows.length ? `Showing ${number(Math.min(limit, rows.length))} of ${number(rows.length)}.` : whyEmpty(set, chosen, only, all.filter(isFaulty), found);
  const sample = set.total > all.length ? ` The page holds ${number(all.length)} of the set's ${number(set.total)} sentences, evenly spaced.` : "";
  byId("list").replaceChildren(...rows.slice(0, limit).map((row) => sentenceCard(set, row, chosen, pattern)));
  byId("count").textContent = count + sample;
  byId("count").className = rows.length ? "note" : "card";
  byId("more").hidden = rows.length <= limit;
}

function attentionCard({ source, target, weights }) {
  const cell = (weight) => element("td", { title: `${weight}%`, style: `--weight: ${0.04 + weight / 104}` });
  const head = element("tr", {}, element("th", {}), ...source.map((token) => element("th", { scope: "col" }, element("span", { dir: "auto" }, token))));
  const rows = target.map((token, row) => element("tr", {}, element("th", { scope: "row", dir: "auto" }, token), ...weights[row].map(cell)));
  return element("div", { className: "card" }, element("div", { className: "scroll", tabIndex: 0 },
    element("table", {}, element("thead", {}, head), element("tbody", {}, ...rows))));
}

function showAttention() {
  const maps = attention.get(byId("looker").value)?.map(attentionCard);
  byId("looker").closest(".controls").hidden = !maps;
  byId("maps").replaceChildren(...(maps ?? ["No system has attention, or no test sentence is of a length that suits a map."]));
}

function pickOut(name) {
  for (const charts of document.querySelectorAll(".charts")) {
    const buttons = [...charts.querySelectorAll("button")], picked = buttons.some((button) => button.value === name);
    for (const button of buttons) button.ariaPressed = String(button.value === name);
    for (const line of charts.querySelectorAll("[data-system]")) line.classList.toggle("faint", picked && line.dataset.system !== name);
  }
}

function markOverflow(box) {
  const beyond = box.querySelector("table").offsetWidth - box.clientWidth;
  box.classList.toggle("wide", beyond > 1);
  box.classList.toggle("cut", beyond - box.scrollLeft > 1);
}

const markOverflows = () => document.querySelectorAll(".scroll").forEach(markOverflow);

// What is not on offer, as in an outdated address, gives way to the fallback.
function choose(id, wanted, fallback = 0) {
  const place = [...byId(id).options].findIndex((option) => option.value === wanted);
  byId(id).selectedIndex = place < 0 ? Math.min(fallback, byId(id).length - 1) : place;
}

// An open list would close if its options were replaced.
function offer(id, names) {
  if (String([...byId(id).options].map((option) => option.value)) !== String(names)) byId(id).replaceChildren(...names.map((name) => new Option(name, name)));
}

// The page is drawn from the address alone.
function draw() {
  const { view } = readAddress();
  for (const id of ["set", "order", "only", "looker"]) choose(id, view[id]);
  const set = data.sets.find((each) => each.slug === byId("set").value), names = set.systems.map((system) => system.name);
  for (const id of ["first", "second"]) offer(id, names);
  choose("first", view.first);
  choose("second", view.second, byId("first").selectedIndex ? 0 : 1);
  if (byId("search").value !== (view.search ?? "")) byId("search").value = view.search ?? "";
  for (const panel of document.querySelectorAll("[data-set]")) panel.hidden = panel.dataset.set !== set.slug;
  showSentences(set, Math.max(PAGE, parseInt(view.shown) || 0));
  showAttention();
  pickOut(view.pick);
  markOverflows();
}

// A link opens where its sender last chose something. The choice of a set floats over several sections.
function change(control, changes) {
  const floated = [...document.querySelectorAll(".chooser ~ section")];
  const section = control.closest("section") ?? floated.find((each) => each.getBoundingClientRect().bottom > innerHeight / 3) ?? floated.at(-1);
  writeAddress(section.id, changes, control.id === "search");
  draw();
}

for (const control of document.querySelectorAll("select, input")) {
  control.addEventListener("input", () => {
    // Both systems are named, or the one left to its fallback could change with the other.
    const pair = ["first", "second"].includes(control.id) && { first: byId("first").value, second: byId("second").value };
    change(control, { ...pair, [control.id]: control.value, ...(control.id !== "looker" && { shown: "" }) });
  });
}
byId("more").addEventListener("click", () => {
  const shown = byId("list").children.length, top = scrollY;
  change(byId("more"), { shown: shown + 2 * PAGE });
  scrollTo(scrollX, top);
  if (byId("more").hidden) byId("list").children[shown].focus({ preventScroll: true });
});
for (const button of document.querySelectorAll(".legend button")) {
  button.addEventListener("click", () => change(button, { pick: button.ariaPressed === "true" ? "" : button.value }));
}
addEventListener("resize", markOverflows);
addEventListener("scroll", ({ target }) => target.matches?.(".scroll") && markOverflow(target), true);
offer("looker", [...attention.keys()]);
followAddress(draw);
