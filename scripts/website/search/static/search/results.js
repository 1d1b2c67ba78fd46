// The search page. Whatever is typed or quoted enters it as text, never as HTML.

import { loosened, matchesIn, termsOf } from "./query.js";
import { findPages } from "./ranking.js";

const SHOWN_SECTIONS = 3;
const SNIPPET_LENGTH = 200;
const LEAD_IN = 50;

const form = document.querySelector("form.query");
const status = document.querySelector("#search-status");
const list = document.querySelector("#search-results");
let latest = 0;

async function search() {
  const turn = ++latest;
  const typed = form.q.value.trim();
  history.replaceState(null, "", `?${new URLSearchParams({ q: typed })}`);
  say("searching");
  try {
    let found = await find(typed);
    if (!found.pages.length) found = await find(loosened(typed));
    if (turn !== latest) return;
    const { query, terms, pages } = found;
    list.replaceChildren(...pages.map(sections => showPage(sections, query, terms)));
    say(typed ? outcome(pages.flat()) : "waiting");
  } catch (error) {
    say("failed");
    throw error;
  }
}

async function find(query) {
  const terms = termsOf(query);
  return { query, terms, pages: await findPages(query, terms) };
}

function outcome(sections) {
  if (!sections.length) return "nothing";
  return sections.some(section => section.share === 1) ? "found" : "partly";
}

function say(state) {
  status.dataset.state = state;
  status.textContent = status.dataset[state] ?? "";
}

function showPage(sections, query, terms) {
  const links = sections.map(section => showSection(section, query, terms));
  const item = element("li", element("h2", sections[0].title), ...links.slice(0, SHOWN_SECTIONS));
  if (links.length > SHOWN_SECTIONS) {
    const more = element("summary", list.dataset.more);
    item.append(element("details", more, ...links.slice(SHOWN_SECTIONS)));
  }
  return item;
}

function showSection(section, query, terms) {
  const [start, end] = around(section.quote, terms);
  const quote = section.quote.slice(start, end);
  const link = element("a", element("b", ...highlighted(section.heading, terms)));
  if (section.quote !== section.heading) {
    const [before, after] = [start > 0 ? "… " : "", end < section.quote.length ? " …" : ""];
    link.append(element("span", before, ...highlighted(quote, terms), after));
  }
  link.href = `${section.page}?${new URLSearchParams({ q: query, at: quote })}#${section.anchor}`;
  return link;
}

/** The part of a passage that is quoted: whole words, from a little before its longest match. */
function around(text, terms) {
  if (text.length <= SNIPPET_LENGTH) return [0, text.length];
  const [[first]] = matchesIn(text, terms).sort((a, b) => b[1] - b[0] - (a[1] - a[0]));
  const start = Math.max(0, Math.min(first - LEAD_IN, text.length - SNIPPET_LENGTH));
  const end = Math.min(text.length, start + SNIPPET_LENGTH);
  const begun = text.slice(0, start).match(/\w{0,20}$/)[0];
  const unfinished = text.slice(end).match(/^\w{0,20}/)[0];
  return [start - begun.length, end + unfinished.length];
}

function highlighted(text, terms) {
  const pieces = [];
  let done = 0;
  for (const [start, end] of matchesIn(text, terms)) {
    pieces.push(text.slice(done, start), element("mark", text.slice(start, end)));
    done = end;
  }
  return [...pieces, text.slice(done)];
}

function element(name, ...children) {
  const made = document.createElement(name);
  made.append(...children);
  return made;
}

let pause;
function searchAfterAPause(event) {
  clearTimeout(pause);
  // Until Chinese characters are chosen, the box holds their spelling.
  if (!event.isComposing) pause = setTimeout(search, 300);
}
form.addEventListener("input", searchAfterAPause);
form.addEventListener("compositionend", searchAfterAPause);
form.addEventListener("submit", event => {
  event.preventDefault();
  clearTimeout(pause);
  search();
});

form.q.value = new URLSearchParams(location.search).get("q") ?? "";
if (form.q.value) search();
else form.q.focus();
