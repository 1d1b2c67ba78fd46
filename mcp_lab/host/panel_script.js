// What a panel would like from the browser and ipywidgets does not give: to be scrolled to, to take
// Enter and Ctrl+S, and to ignore the second half of a double press. This arrives in a plain HTML
// output, which a front end may decline to run, so every panel must also work without it.

const PANEL = ".mcp-lab.panel, .mcp-lab.quiz";
const WAITING = ".mcp-lab-waiting:not(.jupyter-widgets-disconnected)";
const DOUBLE_PRESS_MS = 500;
const DOUBLE_PRESS_PIXELS = 4;
const STILL_FRAMES = 3;
const REDRAW_MS = 3000;

// The second press would land on whatever has replaced the first button, before anybody has read
// it. A press from the keyboard is a click at 0, 0, so one rule covers both.
function ignoreDoublePresses() {
  let last = null;
  document.addEventListener("click", (event) => {
    const panel = event.target.closest?.(".widget-button")?.closest(PANEL);
    const before = last;
    last = panel && event.isTrusted ? { panel, event } : null;
    const again =
      last &&
      before?.panel === panel &&
      event.timeStamp - before.event.timeStamp < DOUBLE_PRESS_MS &&
      Math.hypot(event.x - before.event.x, event.y - before.event.y) < DOUBLE_PRESS_PIXELS;
    if (again || (panel && event.detail > 1)) event.stopPropagation();
  }, true);
  document.addEventListener("input", () => (last = null), true);
  document.addEventListener("keydown", (event) => {
    if (event.key !== " " && event.key !== "Enter") last = null;
    // Space on a panel's text would scroll the panel away.
    if (event.key === " " && event.target.closest?.(PANEL) && !event.target.matches(
      "button, input, textarea, summary",
    )) event.preventDefault();
  }, true);
}

// A button's callback may send the focus to a box, and ipywidgets never makes a box focusable.
function letBoxesTakeTheFocus() {
  document.addEventListener("click", (event) => {
    const boxes = event.target.closest?.(PANEL)?.querySelectorAll(".focusable");
    boxes?.forEach((box) => (box.tabIndex = -1));
  }, true);
}

function submitOnEnter() {
  document.addEventListener("keydown", (event) => {
    const plain = !(event.shiftKey || event.ctrlKey || event.metaKey || event.altKey);
    if (event.key !== "Enter" || !plain || event.repeat || event.isComposing) return;
    const field = event.target;
    if (!field.matches?.(".mcp-lab.panel input[type=text]")) return;
    event.preventDefault();
    field.blur(); // which sends its text, ahead of the click
    field.focus();
    field.closest(PANEL).querySelector(".buttons button").click();
  }, true);
}

// When the first click makes a panel shorter, the second lands on the cell below, and opens it.
function keepDoubleClicksOffThePage() {
  let beganOnButton = false;
  for (const type of ["mousedown", "mouseup", "click", "dblclick"]) {
    window.addEventListener(type, (event) => {
      if (type === "mousedown" && event.detail === 1) {
        beganOnButton = Boolean(event.target.closest?.(".widget-button")?.closest(PANEL));
      }
      if (beganOnButton && event.detail > 1) {
        event.preventDefault();
        event.stopPropagation();
      }
    }, true);
  }
}

// ipywidgets keeps every key that is pressed in a field from the editor's shortcuts.
function passOnTheSaveKey() {
  window.addEventListener("keydown", (event) => {
    const save = (event.ctrlKey || event.metaKey) && !event.altKey && event.keyCode === 83;
    if (!save || !event.target.matches?.(".mcp-lab-box :is(input, textarea)")) return;
    event.preventDefault();
    event.stopPropagation();
    document.body.dispatchEvent(new KeyboardEvent("keydown", event));
  }, true);
}

// Widgets are drawn one by one, so a panel grows for a few frames.
async function untilDrawn(box) {
  for (let still = 0, height = 0; still < STILL_FRAMES && box.isConnected; ) {
    await new Promise(requestAnimationFrame);
    const now = box.offsetHeight;
    still = now && now === height ? still + 1 : 0;
    height = now;
  }
}

function personIsBusy() {
  const focused = document.activeElement;
  if (focused.closest(".panel.app")) return false; // the question is about what they did there
  const editing = focused.isContentEditable && focused.textContent.trim();
  return editing || focused.matches("textarea") || focused.closest(".mcp-lab-live");
}

// A stray key must not give consent. So the focus never goes to a button, and is never taken from
// an app, which chooses when its question comes.
function bringForward(box) {
  if (personIsBusy()) return;
  const view = box.closest(".jp-WindowedPanel-outer") ?? document.documentElement;
  const first = box.querySelector(".field :is(input, textarea)");
  const target = first?.type === "text" && !first.value ? first : box;
  if (!document.activeElement.matches(".panel.app iframe")) target.focus({ preventScroll: true });
  box.scrollIntoView({ block: box.offsetHeight > view.clientHeight ? "start" : "nearest" });
}

async function welcome(box) {
  await untilDrawn(box);
  if (!box.isConnected || !box.matches(WAITING)) return;
  box.tabIndex = -1;
  Object.assign(box.style, { outline: "none", scrollMargin: "12px" });
  if (!box.contains(document.activeElement)) bringForward(box);
  box.classList.add("mcp-lab-live");
}

// An answered box may still be on the page, holding a focus that is about to be lost with it.
function moveOn(cell, answered) {
  const next = cell.querySelector(".mcp-lab-live");
  const focused = document.activeElement;
  if (next) bringForward(next);
  else if (focused === document.body || answered.contains(focused)) {
    cell.focus({ preventScroll: true });
  }
}

// A front end may take an output off the page and not tell ipywidgets. Its buttons then still work.
function reportIfErased(box) {
  const name = [...box.classList].find((each) => each.startsWith("mcp-lab-box-"));
  setTimeout(() => {
    if (!document.querySelector(`.${name}`)) box.querySelector(":scope > .report-erased")?.click();
  }, REDRAW_MS);
}

function watchWaitingBoxes() {
  const cellsByBox = new Map();
  let frame = null;
  function look() {
    frame = null;
    const boxes = new Set(document.querySelectorAll(WAITING));
    for (const [box, cell] of cellsByBox) {
      if (boxes.has(box)) continue;
      cellsByBox.delete(box);
      box.classList.remove("mcp-lab-live");
      if (cell) moveOn(cell, box);
      else reportIfErased(box);
    }
    for (const box of boxes) {
      if (cellsByBox.has(box)) continue;
      cellsByBox.set(box, box.closest(".jp-Cell"));
      welcome(box);
    }
  }
  const observer = new MutationObserver(() => (frame ??= requestAnimationFrame(look)));
  observer.observe(document.body, { subtree: true, childList: true, attributeFilter: ["class"] });
  look();
}

if (!document.mcpLabListening) {
  document.mcpLabListening = true;
  ignoreDoublePresses();
  keepDoubleClicksOffThePage();
  letBoxesTakeTheFocus();
  submitOnEnter();
  passOnTheSaveKey();
  watchWaitingBoxes();
}
