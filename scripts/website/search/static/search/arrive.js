// Opens a page at a search's match. The address holds the query as `q`, and the snippet as `at`.

const asked = new URLSearchParams(location.search);
if (asked.has("q") && asked.has("at")) arrive(asked.get("q"), asked.get("at"));

async function arrive(query, quote) {
  const { matchesIn, termsOf } = await import("./query.js");
  const letters = lettersFrom(document.getElementById(decodeURIComponent(location.hash.slice(1))));
  // A snippet's white space is not the page's, so places are counted without any.
  const start = letters.map(letter => letter.char).join("").indexOf(unspaced(quote));
  if (start < 0) return;
  const place = index => start + unspaced(quote.slice(0, index)).length;
  const marks = [];
  // From the end, since a mark splits the text that follows it.
  for (const [from, to] of matchesIn(quote, termsOf(query)).reverse()) {
    marks.unshift(...mark(letters.slice(place(from), place(to))));
  }
  marks.forEach(unfold);
  marks[0]?.scrollIntoView({ block: "center", inline: "center" });
}

function unspaced(text) {
  return text.replace(/\s/g, "");
}

/** Each character that was indexed, from a section on, with its place in the page. */
function lettersFrom(section) {
  const { skipped } = document.querySelector("script[data-skipped]").dataset;
  const walker = document.createTreeWalker(document.querySelector("article"), NodeFilter.SHOW_TEXT);
  if (section) walker.currentNode = section;
  const letters = [];
  while (walker.nextNode()) {
    const node = walker.currentNode;
    if (node.parentElement.closest(skipped)) continue;
    for (const { 0: char, index } of node.data.matchAll(/\S/g)) letters.push({ char, node, index });
  }
  return letters;
}

/** A match can run through several elements, as in colored code, and gets a mark in each. */
function mark(letters) {
  const ranges = new Map();
  for (const { node, index } of letters) {
    if (!ranges.has(node)) {
      ranges.set(node, new Range());
      ranges.get(node).setStart(node, index);
    }
    ranges.get(node).setEnd(node, index + 1);
  }
  return [...ranges.values()].map(range => {
    const made = document.createElement("mark");
    made.className = "match";
    range.surroundContents(made);
    return made;
  });
}

/** As a browser's own Find does. */
function unfold(match) {
  for (let element = match; element.parentElement; element = element.parentElement) {
    if (element.hidden === "until-found") {
      element.dispatchEvent(new Event("beforematch", { bubbles: true }));
      element.hidden = false;
    }
    if (element.matches("details > :not(summary)")) element.parentElement.open = true;
  }
}
