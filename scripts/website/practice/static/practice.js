// A question that is met again is asked afresh.
addEventListener("hashchange", () => {
  for (const fold of document.querySelectorAll(".bank details[open]")) fold.open = false;
  for (const point of document.querySelectorAll(".bank input:checked")) point.checked = false;
});

// On a phone, the explanation of a low option would open below the edge of the screen.
document.addEventListener("toggle", ({ target }) => {
  if (target.matches(".option[open]")) target.scrollIntoView({ block: "nearest" });
}, { capture: true });
