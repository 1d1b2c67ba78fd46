// The anchor of the last section that begins in the top third of the window, or above it.
function sectionBeingRead() {
  const sections = [...document.querySelectorAll("article section section")];
  const named = sections.find((section) => section.matches(":target, :has(> span:target)"));
  // The last sections of a page may be too short to scroll to the top.
  const top = named?.getBoundingClientRect().top;
  if (top >= 0 && top < innerHeight) return `#${named.id}`;
  const begun = sections.filter((section) => section.getBoundingClientRect().top < innerHeight / 3);
  if (begun.length) return `#${begun.at(-1).id}`;
  return sections.length ? "" : location.hash;
}

// The page is built without knowing its address, so it names the wheel as a downloaded file.
function putAddressInCommands(wheel) {
  const address = new URL(wheel.href);
  if (address.protocol === "file:") address.search = "";
  // A shell would expand these two, even between double quotes.
  const text = address.href.replaceAll("$", "%24").replaceAll("!", "%21");
  for (const place of document.querySelectorAll(".wheel-address")) place.textContent = text;
}

document.addEventListener("DOMContentLoaded", () => {
  // The other edition has the same anchors, so the switch can keep the section or the query.
  for (const link of document.querySelectorAll("a.language")) {
    for (const event of ["click", "auxclick", "contextmenu"]) {
      link.addEventListener(event, () => {
        link.search = location.search;
        link.hash = sectionBeingRead();
      });
    }
  }

  const wheel = document.querySelector("a.wheel");
  if (wheel) putAddressInCommands(wheel);

  // For a class vote: the question alone, with nothing of the next section below it.
  for (const button of document.querySelectorAll(".project")) {
    button.addEventListener("click", () => button.parentElement.requestFullscreen());
  }

  const all = document.querySelector(".all-answers");
  all?.addEventListener("click", () => {
    const open = all.getAttribute("aria-pressed") === "false";
    all.setAttribute("aria-pressed", open);
    for (const answer of document.querySelectorAll("details.answer")) answer.open = open;
  });
});
