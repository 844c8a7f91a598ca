// Runs the page's controls: the choice of a set, the sentence browser, the attention maps and the charts' legends.
//
// A control never changes the page itself. It writes its value into the address (address.js), and `draw` then shows
// what the address says. The data comes from sentence_browser.py.

const data = JSON.parse(document.getElementById("data").textContent);
const attentionBySystem = new Map(data.attention);
const byId = (id) => document.getElementById(id);
const withCommas = (count) => count.toLocaleString("en");

const SHOWN_AT_FIRST = 10;
const SHOWN_BY_MORE = 20;
const SOURCE = 0, TARGET = 1; // indices into a set's languages
// For each kind of fault: the things that a translation must preserve, and the name of a fault in them.
const FAULT_KINDS = {
  placeholders: { things: "placeholders", fault: "a lost, misplaced or invented placeholder or brace" },
  numbers: { things: "numbers", fault: "a changed or invented number" },
  terms: { things: "glossary terms", fault: "a missed glossary term" },
};

// The sentence browser

// A fault is [its kind, what went wrong, the text that it concerns].
const faultsOf = (system, row) => system.faults[row] ?? [];
const hasFault = (system, row, kind) => faultsOf(system, row).some(([faultKind]) => faultKind === kind);
const faultyTexts = (systems, row) => systems.flatMap((system) => faultsOf(system, row)).map(([, , text]) => text);

// Returns one line of a card: a label, a note such as the sentence's BLEU, and the text with its marks.
function cardLine(set, side, label, note, text, marks) {
  return [
    element("dt", {}, element("span", {}, label), element("span", {}, note)),
    element("dd", { dir: writingDirection(text), lang: set.languages[side].replaceAll("_", "-") }, ...markedText(text, marks)),
  ];
}

// Returns a sentence such as "attention omits {name}, invents 77".
function faultNote(system, row) {
  const note = element("p", { className: "fault" }, system.name);
  faultsOf(system, row).forEach(([, problem, text], index) => {
    note.append(index ? `, ${problem}` : ` ${problem}`);
    if (text) note.append(" ", element("code", {}, text));
  });
  return note;
}

// Returns the card of one sentence: its source, its references, and the translations of the chosen systems.
function sentenceCard(set, row, systems, pattern) {
  const sourceLabel = `Source, line ${set.lines[row]}${set.seen.includes(row) ? ", seen in training" : ""}`;
  const sourceMarks = { broken: faultyTexts(systems, row), pattern };
  const lines = cardLine(set, SOURCE, sourceLabel, "", set.sources[row], sourceMarks);

  // The first reference is shown even if it is blank.
  const references = set.references.map((texts) => texts[row]).filter((text, index) => text || index === 0);
  references.forEach((text, index) => {
    const matches = systems.map((system) => matchLengths(text, [system.outputs[row]]));
    function markOf(token) {
      const omittedBy = matches.filter((lengths) => !lengths[token]).length;
      return omittedBy ? ["span", `omitted by${omittedBy}`] : null;
    }
    const label = references.length > 1 ? `Reference ${index + 1}` : "Reference";
    lines.push(...cardLine(set, TARGET, label, text ? "" : "none", text, { markOf, pattern }));
  });

  for (const system of systems) {
    const lengths = matchLengths(system.outputs[row], references);
    const markOf = (token) => (lengths[token] ? ["mark", `n${lengths[token]}`] : null);
    const marks = { markOf, broken: faultyTexts([system], row), pattern };
    lines.push(...cardLine(set, TARGET, system.name, system.bleu[row], system.outputs[row], marks));
  }

  const notes = systems.filter((system) => faultsOf(system, row).length).map((system) => faultNote(system, row));
  return element("li", { className: "card", tabIndex: -1 }, element("dl", {}, ...lines), ...notes);
}

// Explains an empty list, given how many rows pass the search alone and how many the filter for faults alone.
function whyEmpty(set, systems, faultKind, matchingRows, faultyRows) {
  const names = systems.map((system) => system.name).join(" or ");
  const query = `“${byId("search").value.trim()}”`;
  if (!matchingRows) return `No source, reference or output of ${names} contains ${query}.`;
  if (faultKind === "marked") return `No source${byId("search").value.trim() ? ` with ${query}` : ""} has a placeholder.`;
  const { things, fault } = FAULT_KINDS[faultKind];
  if (faultyRows) {
    return `No sentence that contains ${query} has ${fault}. Without the search, ${withCommas(faultyRows)} would show.`;
  }
  const reason = set.keeps.includes(faultKind) ? "" : `The sources of this set have no ${things}. `;
  const withFault = set.systems.filter((system) => set.lines.some((_, row) => hasFault(system, row, faultKind)));
  const hint = withFault.length ? ` Try ${withFault.map((system) => system.name).join(" or ")}.` : "";
  return `${reason}No output of ${names} has ${fault}.${hint}`;
}

// Returns the function that gives a row its place in the chosen order.
function sortKey(order, first, second) {
  const lead = (row) => first.bleu[row] - second.bleu[row];
  return {
    differ: (row) => -Math.abs(lead(row)),
    first: (row) => -lead(row),
    second: (row) => lead(row),
    line: (row) => row,
  }[order];
}

// Shows the first `limit` of a set's sentences that pass the search and the filter, in the chosen order.
// If a link has cited some lines, only those are shown.
function showSentences(set, limit, citedLines) {
  const chosenIn = (id) => set.systems.find((system) => system.name === byId(id).value);
  const first = chosenIn("first"), second = chosenIn("second");
  const systems = first === second ? [first] : [first, second];
  const faultKind = byId("only").value;
  const pattern = searchPattern(byId("search").value);

  const searched = [set.sources, ...set.references, first.outputs, second.outputs];
  const passesSearch = (row) => !pattern || searched.some((texts) => contains(texts[row], pattern));
  function passesFilter(row) {
    if (faultKind === "marked") return piecesOf(set.sources[row]).length > 1;
    return faultKind === "all" || systems.some((system) => hasFault(system, row, faultKind));
  }
  const key = sortKey(byId("order").value, first, second);
  const citedRows = [...set.lines.keys()].filter((row) => citedLines.includes(set.lines[row]));
  const allRows = citedRows.length ? citedRows : [...set.lines.keys()];
  const matching = allRows.filter(passesSearch);
  const rows = matching.filter(passesFilter).sort((one, other) => key(one) - key(other));

  let status = rows.length
    ? `Showing ${withCommas(Math.min(limit, rows.length))} of ${withCommas(rows.length)}.`
    : whyEmpty(set, systems, faultKind, matching.length, allRows.filter(passesFilter).length);
  if (set.total > set.lines.length && !citedRows.length) {
    status += ` The page holds ${withCommas(set.lines.length)} of the set's ${withCommas(set.total)} sentences, evenly spaced.`;
  }
  byId("list").replaceChildren(...rows.slice(0, limit).map((row) => sentenceCard(set, row, systems, pattern)));
  byId("count").textContent = status;
  byId("count").className = rows.length ? "note" : "card";
  byId("cited").hidden = !citedRows.length;
  byId("more").hidden = rows.length <= limit;
}

// Attention maps and charts

// Returns one sentence's attention as a table, with a column for each source token and a row for each target token.
function attentionCard({ source, target, weights }) {
  // Even a weight of 0 gets a faint colour, so that the grid shows.
  const cell = (percent) => element("td", { title: `${percent}%`, style: `--weight: ${0.04 + percent / 104}` });
  const columnTitle = (token) => element("th", { scope: "col" }, element("span", { dir: "auto" }, token));
  const rowTitle = (token) => element("th", { scope: "row", dir: "auto" }, token);
  const head = element("tr", {}, element("th", {}), ...source.map(columnTitle));
  const rows = target.map((token, row) => element("tr", {}, rowTitle(token), ...weights[row].map(cell)));
  const table = element("table", {}, element("thead", {}, head), element("tbody", {}, ...rows));
  return element("div", { className: "card" }, element("div", { className: "scroll", tabIndex: 0 }, table));
}

function showAttention() {
  const cards = attentionBySystem.get(byId("looker").value)?.map(attentionCard);
  byId("looker").closest(".controls").hidden = !cards;
  byId("maps").replaceChildren(...(cards ?? ["No system has attention, or no test sentence is of a length that suits a map."]));
}

// Highlights one system in each chart that has it, by fading the lines of the others.
function highlightSystem(name) {
  for (const charts of document.querySelectorAll(".charts")) {
    const buttons = [...charts.querySelectorAll("button")];
    const hasSystem = buttons.some((button) => button.value === name);
    for (const button of buttons) button.ariaPressed = String(button.value === name);
    for (const line of charts.querySelectorAll("[data-system]")) {
      line.classList.toggle("faint", hasSystem && line.dataset.system !== name);
    }
  }
}

// Tells the style sheet whether a table is wider than its box, and whether more of it lies to the right.
function markOverflow(box) {
  const excess = box.querySelector("table").offsetWidth - box.clientWidth;
  box.classList.toggle("wide", excess > 1);
  box.classList.toggle("cut", excess - box.scrollLeft > 1);
}

const markOverflows = () => document.querySelectorAll(".scroll").forEach(markOverflow);

// The controls

// Selects an option of a menu. If the menu lacks it, as with an outdated link, the option at `fallback` is selected.
function selectOption(id, wanted, fallback = 0) {
  const menu = byId(id);
  const index = [...menu.options].findIndex((option) => option.value === wanted);
  menu.selectedIndex = index >= 0 ? index : Math.min(fallback, menu.length - 1);
}

// Gives a menu its options. It is left alone if it has them already, as an open menu would close.
function setOptions(id, names) {
  const present = [...byId(id).options].map((option) => option.value);
  if (String(present) !== String(names)) byId(id).replaceChildren(...names.map((name) => new Option(name, name)));
}

// Sets every control, and shows the view, from the address alone.
function draw() {
  const { view } = readAddress();
  for (const id of ["set", "order", "only", "looker"]) selectOption(id, view[id]);
  const set = data.sets.find((candidate) => candidate.slug === byId("set").value);
  for (const id of ["first", "second"]) setOptions(id, set.systems.map((system) => system.name));
  selectOption("first", view.first);
  const otherSystem = view.second === byId("first").value ? null : view.second;
  selectOption("second", otherSystem, byId("first").selectedIndex === 0 ? 1 : 0);
  for (const option of byId("second").options) option.disabled = option.value === byId("first").value;
  const query = view.search ?? "";
  if (byId("search").value !== query) byId("search").value = query;

  for (const panel of document.querySelectorAll("[data-set]")) panel.hidden = panel.dataset.set !== set.slug;
  showSentences(set, Math.max(SHOWN_AT_FIRST, parseInt(view.shown) || 0), (view.lines ?? "").split(",").map(Number));
  showAttention();
  highlightSystem(view.pick);
  markOverflows();
}

// Returns the section that the reader is in: the first that reaches well below the bar at the top.
function sectionInView() {
  const sections = [...document.querySelectorAll("section")];
  return sections.find((section) => section.getBoundingClientRect().bottom > innerHeight / 3) ?? sections.at(-1);
}

// Marks the link to the section in view, and brings it into the bar where that scrolls sideways.
function markPlace() {
  const links = [...document.querySelectorAll("nav a")];
  const top = sectionInView().offsetTop;
  const current = links.findLast((link) => byId(link.hash.slice(1)).offsetTop <= top);
  if (!current || current.ariaCurrent === "true") return;
  for (const link of links) link.ariaCurrent = String(link === current);
  current.parentElement.scrollTo({ left: current.offsetLeft - current.parentElement.clientWidth / 3 });
}

// Records a reader's choice and redraws. A shared link then opens at the section where the choice was made.
function applyChanges(control, changes) {
  const section = control.closest("section") ?? sectionInView();
  writeAddress(section.id, changes, control.id === "search");
  draw();
  if (control.id === "set") section.scrollIntoView(); // every section has changed its height
}

for (const control of document.querySelectorAll("select, input")) {
  control.addEventListener("input", () => {
    const changes = {};
    if (control.id === "first" || control.id === "second") {
      // Both systems are recorded, as the second's default depends on the first.
      changes.first = byId("first").value;
      changes.second = byId("second").value;
    }
    changes[control.id] = control.value;
    if (control.id === "set") changes.lines = "";
    if (control.id !== "looker") changes.shown = ""; // the list of sentences starts anew
    applyChanges(control, changes);
  });
}

byId("more").addEventListener("click", () => {
  const shown = byId("list").children.length;
  const top = scrollY;
  applyChanges(byId("more"), { shown: shown + SHOWN_BY_MORE });
  scrollTo(scrollX, top);
  // When the button disappears, the keyboard's focus moves on to the first new sentence.
  if (byId("more").hidden) byId("list").children[shown].focus({ preventScroll: true });
});

byId("uncite").addEventListener("click", () => applyChanges(byId("uncite"), { lines: "" }));

for (const button of document.querySelectorAll(".legend button")) {
  button.addEventListener("click", () => applyChanges(button, { pick: button.ariaPressed === "true" ? "" : button.value }));
}

addEventListener("resize", markOverflows);
addEventListener("toggle", markOverflows, true);
addEventListener("scroll", markPlace);
addEventListener("scroll", ({ target }) => target.matches?.(".scroll") && markOverflow(target), true);
setOptions("looker", [...attentionBySystem.keys()]);
followAddress(draw);
markPlace();
