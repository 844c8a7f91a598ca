"use strict";
// Corpus text enters the page only as text nodes, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const names = Object.keys(data.systems);
const byId = (id) => document.getElementById(id);
const PAGE = 10;
const TOKEN = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{M}\p{N}])+|\S/gu;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Each token is marked by the longest n-gram, up to 4, that covers it and stands in the reference.
function marked(output, reference) {
  const tokens = [...output.matchAll(TOKEN)];
  const wanted = ` ${(reference.match(TOKEN) ?? []).join(" ")} `;
  const orders = tokens.map(() => 0);
  for (let n = 1; n <= 4; n++) {
    for (let start = 0; start + n <= tokens.length; start++) {
      const gram = tokens.slice(start, start + n).map((token) => token[0]).join(" ");
      if (wanted.includes(` ${gram} `)) orders.fill(n, start, start + n);
    }
  }
  const nodes = [];
  let end = 0;
  tokens.forEach((token, index) => {
    const gap = output.slice(end, token.index), order = orders[index];
    if (order > 1 && order === orders[index - 1]) nodes.at(-1).append(gap, token[0]);
    else nodes.push(gap, order ? element("mark", { className: `n${order}` }, token[0]) : token[0]);
    end = token.index + token[0].length;
  });
  return nodes;
}

function sentenceCard(row, chosen) {
  const entry = (label, figure, ...content) => [
    element("dt", {}, element("span", {}, label), element("span", {}, figure)),
    element("dd", { dir: "auto" }, ...content),
  ];
  const outputs = chosen.flatMap((name) =>
    entry(name, data.systems[name].bleu[row], ...marked(data.systems[name].outputs[row], data.references[row])));
  return element("li", { className: "card" }, element("dl", {},
    ...entry(`Source, line ${data.lines[row]}`, "", data.sources[row]), ...entry("Reference", "", data.references[row]), ...outputs));
}

function showSentences(limit = PAGE) {
  const chosen = [byId("first").value, byId("second").value];
  const [first, second] = chosen.map((name) => data.systems[name]);
  const query = byId("search").value.toLowerCase();
  const lead = (row) => first.bleu[row] - second.bleu[row];
  const key = { differ: (row) => -Math.abs(lead(row)), first: (row) => -lead(row), second: lead, line: (row) => row }[byId("order").value];
  const rows = [...data.lines.keys()]
    .filter((row) => [data.sources, data.references, first.outputs, second.outputs].some((texts) => texts[row].toLowerCase().includes(query)))
    .sort((one, other) => key(one) - key(other));
  byId("list").replaceChildren(...rows.slice(0, limit).map((row) => sentenceCard(row, chosen)));
  byId("count").textContent = `Showing ${Math.min(limit, rows.length)} of ${rows.length}.`;
  byId("more").hidden = rows.length <= limit;
}

function attentionCard({ source, target, weights }) {
  const cell = (weight) => element("td", { title: `${weight}%`, style: `--weight: ${0.04 + weight / 104}` });
  const head = element("tr", {}, element("th", {}), ...source.map((token) => element("th", { scope: "col" }, element("span", {}, token))));
  const rows = target.map((token, row) => element("tr", {}, element("th", { scope: "row" }, token), ...weights[row].map(cell)));
  return element("div", { className: "card scroll", tabIndex: 0 }, element("table", {}, element("thead", {}, head), element("tbody", {}, ...rows)));
}

function showAttention() {
  const maps = data.systems[byId("looker").value]?.attention.map(attentionCard);
  byId("maps").replaceChildren(...(maps ?? ["No system has attention, or no test sentence is of a length that suits a map."]));
}

const options = (list) => list.map((name) => new Option(name));
byId("first").append(...options(names));
byId("second").append(...options(names));
byId("second").selectedIndex = 1;
byId("looker").append(...options(names.filter((name) => data.systems[name].attention.length)));
for (const id of ["first", "second", "order", "search"]) byId(id).addEventListener("input", () => showSentences());
byId("more").addEventListener("click", () => showSentences(byId("list").children.length + 2 * PAGE));
byId("looker").addEventListener("input", showAttention);
showSentences();
showAttention();
