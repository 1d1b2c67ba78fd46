// A query's terms, and where they are in a text. index.py lists a page's words in the same way.

const NAME = /[\p{L}\p{N}_]+(?:[./:'’-][\p{L}\p{N}_]+)*/gu;
const UNSPACED = /[\u3040-\u30ff\u3400-\u9fff]+/g;
const PUNCTUATION = /[^\p{L}\p{N}]/gu;
const MOST_TERMS = 40;

// The words that make a question of a topic. The section that answers it seldom has them.
const ASKING = new Set(
  `a an and are be between can could did difference do does for how i in is it mean means my of on or
  should that the this to versus vs was what what's when where which why with work works`.split(/\s+/),
);
const ASKING_IN_CHINESE = /[为是]?什么是?|怎么[样办]?|如何|怎样|为何|请问|是否|有?哪些|区别|意思|[的吗呢和与]/g;
const ENDING = /(?<=[a-z]{4})(l?ations?|ions?|ing|ed|ies|es|[ey])$|(?<=[a-z]{2}[^s])s$/;

/** Each term has a `word` for Pagefind, a `pattern` for a text, and the `places` in the query that it stands for. */
export function termsOf(typed) {
  const query = typed.normalize("NFKC");
  const topical = split(query.replace(ASKING_IN_CHINESE, " ")).filter(term => !term.asking);
  return (topical.length ? topical : split(query)).slice(0, MOST_TERMS);
}

/** The query with its names taken apart, such as `mcp.shared.McpError` into three. */
export function loosened(query) {
  return query.replace(PUNCTUATION, " ");
}

export function plain(text) {
  return text.normalize("NFKC").toLowerCase().replace(PUNCTUATION, "");
}

function split(query) {
  const terms = [];
  const spaced = query.replace(UNSPACED, run => " ".repeat(run.length));
  for (const { 0: name, index } of spaced.matchAll(NAME)) {
    const word = plain(name);
    if (!word) continue;
    const asking = ASKING.has(name.toLowerCase());
    // A word weighs as much as two Chinese characters.
    terms.push({ word, asking, pattern: patternOf(word), places: [index, index + 0.5] });
  }
  for (const { 0: run, index } of query.matchAll(UNSPACED)) {
    for (let start = 0; start < Math.max(1, run.length - 1); start++) {
      const word = run.slice(start, start + 2);
      const places = [...word].map((_, offset) => index + start + offset);
      terms.push({ word, pattern: new RegExp(word, "g"), places });
    }
  }
  return terms;
}

/** Matches a word with any ending, and a name however its parts are joined. */
function patternOf(word) {
  const letters = [...word.replace(ENDING, "")].join("[./:'’_-]*");
  return new RegExp(`${letters}[a-z]*`, "gi");
}

/** Where a term is in a text, as [start, end]. A match starts a word, or a part of a name. */
function placesOf(term, text) {
  const places = [];
  for (const { 0: found, index } of text.matchAll(term.pattern)) {
    const joint = text.slice(Math.max(0, index - 1), index + 1);
    const withinWord = /^([A-Za-z0-9][a-z]|\d\d)$/.test(joint);
    if (!withinWord) places.push([index, index + found.length]);
  }
  return places;
}

export function termsIn(text, terms) {
  return terms.filter(term => placesOf(term, text).length);
}

/** How much of the query these of its terms stand for, from 0 to 1. */
export function share(some, all) {
  const count = terms => new Set(terms.flatMap(term => term.places)).size;
  return count(some) / count(all);
}

/** The stretches of a text to highlight, in order. Those that touch are joined. */
export function matchesIn(text, terms) {
  const places = terms.flatMap(term => placesOf(term, text)).sort((a, b) => a[0] - b[0]);
  const joined = [];
  for (const [start, end] of places) {
    const last = joined.at(-1);
    if (last && start <= last[1] + 1 && !text.slice(last[1], start).trim()) {
      last[1] = Math.max(last[1], end);
    } else {
      joined.push([start, end]);
    }
  }
  return joined;
}
