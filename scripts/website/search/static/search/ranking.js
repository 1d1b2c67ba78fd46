// Asking Pagefind for sections, and choosing the passage of each that is quoted.

import { plain, share, termsIn } from "./query.js";

const MOST_SECTIONS = 60;
const LEAST_SHARE = 0.4; // Of the query, for a section to be shown
const KINDS = ["wire", "code", "heading", "prose"]; // From the worst to quote to the best

let loading;

async function loadPagefind() {
  const module = await import("../../pagefind/pagefind.js");
  // Every edition is indexed as English (see index.py), and Pagefind reads the language here.
  const language = document.documentElement.lang;
  document.documentElement.lang = "en";
  const pagefind = module.createInstance({ ranking: { pageLength: 0.3, metaWeights: { section: 0 } } });
  document.documentElement.lang = language;
  return pagefind;
}

/** The pages that match, best first. Each is a list of its sections, best first. */
export async function findPages(query, terms) {
  const hits = await askPagefind(terms);
  const read = await Promise.all(hits.map(hit => readSection(hit, query, terms)));
  const sections = read.filter(section => section.score > 0 && section.share >= LEAST_SHARE);
  sections.sort((a, b) => b.score - a.score);
  const pages = new Map();
  for (const section of sections) {
    if (section.share < 1 && section.score < sections[0].score / 30) continue;
    pages.set(section.page, [...(pages.get(section.page) ?? []), section]);
  }
  return [...pages.values()].sort((a, b) => pageScore(b) - pageScore(a));
}

/** One term at a time, since Pagefind finds nothing when one word of many is missing. */
async function askPagefind(terms) {
  const pagefind = await (loading ??= loadPagefind());
  const hits = new Map();
  const answers = await Promise.all(terms.map(term => pagefind.search(term.word)));
  for (const [place, { results }] of answers.entries()) {
    for (const { id, score, data } of results) {
      if (!hits.has(id)) hits.set(id, { data, score: 0, terms: [] });
      hits.get(id).score += score;
      hits.get(id).terms.push(terms[place]);
    }
  }
  const promise = hit => hit.score * share(hit.terms, terms) ** 2;
  return [...hits.values()].sort((a, b) => promise(b) - promise(a)).slice(0, MOST_SECTIONS);
}

/** The text is checked, since Pagefind answers an unknown word with those that start like it. */
async function readSection(hit, query, terms) {
  const section = JSON.parse((await hit.data()).meta.section);
  const passages = section.passages.map(([kind, text]) => {
    const found = termsIn(text, terms);
    const asTyped = plain(text).includes(plain(query));
    return { kind, text, found, fit: share(found, terms) + (asTyped ? 0.5 : 0) };
  });
  const [best] = [...passages].sort((a, b) => b.fit - a.fit || KINDS.indexOf(b.kind) - KINDS.indexOf(a.kind));
  const [heading] = passages;
  // The file's name gives a translated page its English title too.
  const inTitle = termsIn(`${section.title} ${section.page.replace(/.*\/|\.html$/g, "")}`, terms);
  const held = share([...inTitle, ...passages.flatMap(passage => passage.found)], terms);
  const named = 1 + share(inTitle, terms) + 2 * share(heading.found, terms) ** 2;
  const score = hit.score * held * best.fit * named * standing(section.page);
  return { ...section, heading: heading.text, quote: best.text, share: held, score };
}

/** A lesson teaches what the reference only lists and a question only asks. */
function standing(page) {
  if (page === "practice.html") return 0.25;
  return page.startsWith("docs/") ? 0.8 : 1;
}

/** A page's further sections count for less and less, so that a long page does not win by length. */
function pageScore(sections) {
  return sections.reduce((sum, section, place) => sum + section.score * 0.4 ** place, 0);
}
