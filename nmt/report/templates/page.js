const data = JSON.parse(document.getElementById("data").textContent);
const attention = new Map(data.attention);
const byId = (id) => document.getElementById(id);
const CONTROLS = ["set", "first", "second", "order", "only", "search", "looker"];
const PAGE = 10;
const chosenSet = () => data.sets.find((set) => set.slug === byId("set").value);

// A fault is [kind, what went wrong, the text that it concerns].
function sentenceCard(set, row, chosen, pattern) {
  const entry = (label, figure, language, nodes) => [
    element("dt", {}, element("span", {}, label), element("span", {}, figure)),
    element("dd", { dir: set.directions[language], lang: set.languages[language].replaceAll("_", "-") }, ...nodes),
  ];
  const faults = (system) => system.faults[row] ?? [];
  const broken = (...systems) => systems.flatMap(faults).filter(([kind]) => kind === "placeholders").map((fault) => fault[2]);
  const references = set.references.map((lines) => lines[row]).filter((text, place) => text || !place);

  const label = `Source, line ${set.lines[row]}${set.seen.includes(row) ? ", seen in training" : ""}`;
  const source = entry(label, "", 0, painted(set.sources[row], { broken: broken(...chosen), pattern }));
  const wanted = references.flatMap((text, place) => {
    const found = chosen.map((system) => matchLengths(text, [system.outputs[row]]));
    const omitting = (index) => found.filter((lengths) => !lengths[index]).length;
    const wrap = (index) => (omitting(index) ? ["span", `omitted by${omitting(index)}`] : null);
    return entry(references.length > 1 ? `Reference ${place + 1}` : "Reference", "", 1, painted(text, { wrap, pattern }));
  });
  const outputs = chosen.flatMap((system) => {
    const lengths = matchLengths(system.outputs[row], references);
    const wrap = (index) => (lengths[index] ? ["mark", `n${lengths[index]}`] : null);
    return entry(system.name, system.bleu[row], 1, painted(system.outputs[row], { wrap, broken: broken(system), pattern }));
  });
  const notes = [...new Set(chosen)].filter((system) => faults(system).length).map((system) =>
    element("p", { className: "fault" }, system.name, ...faults(system).flatMap(([, what, text], place) =>
      [`${place ? "," : ""} ${what}`, ...(text ? [" ", element("code", {}, text)] : [])])));
  return element("li", { className: "card" }, element("dl", {}, ...source, ...wanted, ...outputs), ...notes);
}

function showSentences(limit = PAGE) {
  const set = chosenSet(), only = byId("only").value, query = byId("search").value.trim();
  const chosen = ["first", "second"].map((id) => set.systems.find((system) => system.name === byId(id).value));
  const [first, second] = chosen;
  const literal = query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+");
  const pattern = query ? new RegExp(literal, "giu") : null;
  const lead = (row) => first.bleu[row] - second.bleu[row];
  const key = { differ: (row) => -Math.abs(lead(row)), first: (row) => -lead(row), second: lead, line: (row) => row }[byId("order").value];
  const rows = [...set.lines.keys()]
    .filter((row) => only === "all" || chosen.some((system) => system.faults[row]?.some(([kind]) => kind === only)))
    .filter((row) => !pattern || [set.sources, ...set.references, first.outputs, second.outputs].some((texts) => plain(texts[row]).search(pattern) >= 0))
    .sort((one, other) => key(one) - key(other));
  const number = (value) => value.toLocaleString("en");
  const sample = set.total > set.lines.length ? ` The page holds ${number(set.lines.length)} of the set's ${number(set.total)} sentences, evenly spaced.` : "";
  byId("list").replaceChildren(...rows.slice(0, limit).map((row) => sentenceCard(set, row, chosen, pattern)));
  byId("count").textContent = `Showing ${number(Math.min(limit, rows.length))} of ${number(rows.length)}.${sample}`;
  byId("more").hidden = rows.length <= limit;
}

function attentionCard({ source, target, weights }) {
  const cell = (weight) => element("td", { title: `${weight}%`, style: `--weight: ${0.04 + weight / 104}` });
  const head = element("tr", {}, element("th", {}), ...source.map((token) => element("th", { scope: "col" }, element("span", {}, token))));
  const rows = target.map((token, row) => element("tr", {}, element("th", { scope: "row" }, token), ...weights[row].map(cell)));
  return element("div", { className: "card" }, element("div", { className: "scroll", tabIndex: 0 },
    element("table", {}, element("thead", {}, head), element("tbody", {}, ...rows))));
}

function showAttention() {
  const maps = attention.get(byId("looker").value)?.map(attentionCard);
  byId("maps").replaceChildren(...(maps ?? ["No system has attention, or no test sentence is of a length that suits a map."]));
}

function offer(id, names, wanted, fallback = 0) {
  byId(id).replaceChildren(...names.map((name) => new Option(name, name)));
  byId(id).value = names.includes(wanted) ? wanted : names[fallback] ?? names[0];
}

// The page is drawn from the choices alone. The history keeps them, so that Back brings back controls and content alike.
const choices = () => Object.fromEntries(CONTROLS.map((id) => [id, byId(id).value]));
const remember = () => history.replaceState(choices(), "");

function show(wanted) {
  for (const id of ["set", "order", "only", "search"]) {
    const offered = !byId(id).options || [...byId(id).options].some((option) => option.value === wanted[id]);
    if (id in wanted && offered && byId(id).value !== wanted[id]) byId(id).value = wanted[id];
  }
  const set = chosenSet(), names = set.systems.map((system) => system.name);
  for (const panel of document.querySelectorAll("[data-set]")) panel.hidden = panel.dataset.set !== set.slug;
  offer("first", names, wanted.first);
  offer("second", names, wanted.second, byId("first").selectedIndex ? 0 : 1);
  offer("looker", [...attention.keys()], wanted.looker);
  showSentences();
  showAttention();
}

function pickOut(button) {
  const charts = button.closest(".charts"), picked = button.ariaPressed !== "true";
  for (const each of charts.querySelectorAll("button")) each.ariaPressed = String(picked && each === button);
  for (const line of charts.querySelectorAll("[data-system]")) line.classList.toggle("faint", picked && line.dataset.system !== button.value);
}

const redraw = { set: () => show(choices()), looker: showAttention };
for (const id of CONTROLS) byId(id).addEventListener("input", () => (redraw[id] ?? showSentences)());
for (const event of ["input", "hashchange"]) addEventListener(event, remember);
byId("more").addEventListener("click", () => showSentences(byId("list").children.length + 2 * PAGE));
for (const button of document.querySelectorAll(".legend button")) button.addEventListener("click", () => pickOut(button));
show(history.state ?? {});
