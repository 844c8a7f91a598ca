// Marks up a sentence: the n-grams that match a reference, the placeholders, and the hits of a search.
//
// A text is a string, or an array of its plain pieces and its placeholders by turns: ["Hi ", "{name}", "!"].
// It comes from the user's corpus, so it enters the page only as text nodes, and never as markup.

const UNSPACED = "[\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}\\p{sc=Khmer}\\p{sc=Lao}\\p{sc=Myanmar}]";
// A token is one character of a script without spaces, a word of any other script, or one punctuation mark.
const TOKEN = new RegExp(`${UNSPACED}\\p{M}*|(?:(?!${UNSPACED})[\\p{L}\\p{M}\\p{N}\\u200c\\u200d])+|\\S`, "gu");
const LONGEST_NGRAM = 4;
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufeff\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u; // Unicode's blocks for such scripts
// Arabic, Hebrew and Syriac are mostly written without their vowel marks. The tatweel only stretches a word.
const OPTIONAL_MARK = /(?=\p{Mn}|\u0640)[\p{scx=Arabic}\p{scx=Hebrew}\p{scx=Syriac}](?<![\u0300-\u036f])/gu;
const IN_SPACED_WORD = `(?!${UNSPACED})[\\p{L}\\p{M}\\p{N}]`;

const piecesOf = (text) => [text].flat();
const asString = (text) => piecesOf(text).join("");

// Returns "rtl" or "ltr", by most letters outside the placeholders. A browser would go by the first letter.
function writingDirection(text) {
  const letters = piecesOf(text).filter((_, index) => index % 2 === 0).join("").match(/\p{L}/gu) ?? [];
  return 2 * letters.filter((letter) => RIGHT_TO_LEFT.test(letter)).length > letters.length ? "rtl" : "ltr";
}

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Splits a text into tokens, each with its place in the text. A placeholder is one token.
function tokenize(text) {
  const tokens = [];
  let offset = 0;
  piecesOf(text).forEach((piece, index) => {
    const isPlaceholder = index % 2 === 1;
    const add = (word, start) => tokens.push({ word, start, end: start + word.length, isPlaceholder });
    if (isPlaceholder) add(piece, offset);
    else for (const match of piece.matchAll(TOKEN)) add(match[0], offset + match.index);
    offset += piece.length;
  });
  return tokens;
}

// Returns, for each token, the length of the longest n-gram that covers it and that one of the other texts has too.
function matchLengths(text, otherTexts) {
  const wordsOf = (sentence) => tokenize(sentence).map((token) => token.word.normalize("NFC"));
  // With a line feed around each word, finding an n-gram is finding a substring.
  const delimited = (words) => `\n${words.join("\n")}\n`;
  const others = otherTexts.map((other) => delimited(wordsOf(other))).join("");
  const words = wordsOf(text);
  const lengths = words.map(() => 0);
  for (let n = 1; n <= LONGEST_NGRAM; n++) {
    for (let start = 0; start + n <= words.length; start++) {
      if (others.includes(delimited(words.slice(start, start + n)))) lengths.fill(n, start, start + n);
    }
  }
  return lengths;
}

// Returns a string as search compares it: in NFKC, where each letter has one spelling, and without optional marks.
const searchable = (string) => string.normalize("NFKC").replace(OPTIONAL_MARK, "");

// Turns a query into a pattern that ignores case and the kind of spaces, or into null if it is blank.
// A query in quotes finds only whole words, and any spacing between its words and signs.
function searchPattern(query) {
  const escaped = (string) => string.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const text = searchable(query).trim();
  const words = text.match(/^"(.+)"$/)?.[1].match(TOKEN);
  if (!words) return text ? new RegExp(escaped(text).replace(/\s+/g, "\\s+"), "giu") : null;
  const boundary = `(?:(?<!${IN_SPACED_WORD})|(?!${IN_SPACED_WORD}))`;
  return new RegExp(boundary + words.map(escaped).join(`${boundary}\\s*`) + boundary, "giu");
}

const contains = (text, pattern) => searchable(asString(text)).search(pattern) >= 0;

// Returns the [start, end] of each search hit in the string as it is written, widened to whole letters.
function findHits(string, pattern) {
  const letters = [...new Intl.Segmenter().segment(string)].map(({ segment, index }) => (
    { normalized: searchable(segment), start: index, end: index + segment.length }
  ));
  // For each position in the normalised string, the letter that it came from.
  const letterAt = letters.flatMap((letter) => Array(letter.normalized.length).fill(letter));
  const hits = letters.map((letter) => letter.normalized).join("").matchAll(pattern);
  return [...hits].map((hit) => [letterAt[hit.index].start, letterAt[hit.index + hit[0].length - 1].end]);
}

// Returns the nodes for string[start:end], with the search hits in it highlighted.
function withHits(string, start, end, hits) {
  const nodes = [];
  let position = start;
  for (const [hitStart, hitEnd] of hits) {
    const from = Math.max(position, hitStart);
    const to = Math.min(end, hitEnd);
    if (from >= to) continue;
    nodes.push(string.slice(position, from), element("mark", { className: "hit" }, string.slice(from, to)));
    position = to;
  }
  return [...nodes, string.slice(position, end)];
}

// Groups neighbouring tokens that have the same mark, so that a matching n-gram is highlighted as one piece.
// Words that match only singly (n1) stay apart, as together they would look like a longer match.
function groupByMark(tokens, markOf) {
  const groups = [];
  tokens.forEach((token, index) => {
    const [tag, className] = markOf(index) ?? [];
    const last = groups.at(-1);
    if (last && last.className === className && className !== "n1") last.tokens.push(token);
    else groups.push({ tag, className, tokens: [token] });
  });
  return groups;
}

// Returns a text as nodes. `markOf` gives the [tag, class] of the token at an index, if it has a mark.
// `broken` lists the placeholders to show as lost or invented, and `pattern` is the search.
function markedText(text, { markOf = () => null, broken = [], pattern = null }) {
  const string = asString(text);
  const hits = pattern ? findHits(string, pattern) : [];
  let position = 0;

  // Returns the nodes from the current position up to `end`, and moves the position there.
  function takeUpTo(end) {
    const nodes = withHits(string, position, end, hits);
    position = end;
    return nodes;
  }

  const nodes = [];
  for (const { tag, className, tokens } of groupByMark(tokenize(text), markOf)) {
    nodes.push(...takeUpTo(tokens[0].start));
    const inner = [];
    for (const placeholder of tokens.filter((token) => token.isPlaceholder)) {
      const style = broken.includes(placeholder.word) ? "protected broken" : "protected";
      inner.push(...takeUpTo(placeholder.start));
      inner.push(element("code", { className: style }, ...takeUpTo(placeholder.end)));
    }
    inner.push(...takeUpTo(tokens.at(-1).end));
    if (tag) nodes.push(element(tag, { className }, ...inner));
    else nodes.push(...inner);
  }
  return [...nodes, ...takeUpTo(string.length)];
}
