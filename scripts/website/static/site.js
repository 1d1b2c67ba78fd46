document.addEventListener("DOMContentLoaded", () => {
  // The other edition has the same anchors, so the switch can keep the section or the query.
  for (const link of document.querySelectorAll("a.language")) {
    link.addEventListener("click", () => {
      link.search = location.search;
      link.hash = location.hash;
    });
  }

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
