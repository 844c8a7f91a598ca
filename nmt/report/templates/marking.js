// A text is a string, or its plain and protected pieces by turns. It enters the page only as text nodes, never as markup.
const UNSPACED = "[\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}\\p{sc=Khmer}\\p{sc=Lao}\\p{sc=Myanmar}]";
const TOKEN = new RegExp(`${UNSPACED}\\p{M}*|(?:(?!${UNSPACED})[\\p{L}\\p{M}\\p{N}\\u200c\\u200d])+|\\S`, "gu");
const plain = (text) => [text].flat().join("");

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function tokens(text) {
  let offset = 0;
  return [text].flat().flatMap((piece, place) => {
    const start = offset, whole = place % 2 === 1;
    offset += piece.length;
    const found = whole ? [{ 0: piece, index: 0 }] : [...piece.matchAll(TOKEN)];
    return found.map((match) => ({ word: match[0], start: start + match.index, end: start + match.index + match[0].length, whole }));
  });
}

// For each token, the longest n-gram, up to 4, that covers it and stands in one of the others.
function matchLengths(text, others) {
  const words = (each) => tokens(each).map((token) => token.word.normalize("NFC"));
  const own = words(text), wanted = others.map((other) => `\n${words(other).join("\n")}\n`).join("");
  const lengths = own.map(() => 0);
  for (let n = 1; n <= 4; n++) {
    for (let start = 0; start + n <= own.length; start++) {
      if (wanted.includes(`\n${own.slice(start, start + n).join("\n")}\n`)) lengths.fill(n, start, start + n);
    }
  }
  return lengths;
}

// Search compares in NFKC, where a letter has one spelling.
function searchPattern(query) {
  const literal = query.normalize("NFKC").trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+");
  return literal ? new RegExp(literal, "giu") : null;
}

const contains = (text, pattern) => plain(text).normalize("NFKC").search(pattern) >= 0;

// The [start, end] of each match in the text as it is written, widened to whole letters.
function findHits(text, pattern) {
  const letters = [...new Intl.Segmenter().segment(text)].map(({ segment, index }) => ({ normal: segment.normalize("NFKC"), index, end: index + segment.length }));
  const owners = letters.flatMap((letter) => Array(letter.normal.length).fill(letter));
  const hits = letters.map((letter) => letter.normal).join("").matchAll(pattern);
  return [...hits].map((hit) => [owners[hit.index].index, owners[hit.index + hit[0].length - 1].end]);
}

// The text as nodes. `wrap` gives a token's [tag, class], if any; neighbours of one class join unless it is n1.
function painted(text, { wrap = () => null, broken = [], pattern = null }) {
  const all = plain(text), hits = pattern ? findHits(all, pattern) : [];
  function stretch(start, end) {
    const nodes = [];
    for (const hit of hits) {
      const from = Math.max(start, hit[0]), to = Math.min(end, hit[1]);
      if (from >= to) continue;
      nodes.push(all.slice(start, from), element("mark", { className: "hit" }, all.slice(from, to)));
      start = to;
    }
    return [...nodes, all.slice(start, end)];
  }

  const runs = [];
  let end = 0;
  tokens(text).forEach((token, index) => {
    const [tag, className] = wrap(index) ?? [];
    if (!runs.length || runs.at(-1).className !== className || className === "n1") {
      runs.push({ parts: [[end, token.start]] }, { tag, className, parts: [[token.start, token.start]] });
    }
    const { parts } = runs.at(-1);
    parts.at(-1)[1] = token.whole ? token.start : token.end;
    if (token.whole) parts.push([token.start, token.end, token.word], [token.end, token.end]);
    end = token.end;
  });
  runs.push({ parts: [[end, all.length]] });

  const code = (word) => ({ className: broken.includes(word) ? "protected broken" : "protected" });
  return runs.flatMap(({ tag, className, parts }) => {
    const nodes = parts.flatMap(([from, to, word]) => (word ? element("code", code(word), ...stretch(from, to)) : stretch(from, to)));
    return tag ? element(tag, { className }, ...nodes) : nodes;
  });
}
