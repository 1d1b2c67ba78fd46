// What a panel needs from the browser and ipywidgets does not give: to be scrolled to, to take
// Enter, to ignore the second half of a double press, and to know that it has been erased.

const PANEL = ".mcp-lab.panel, .mcp-lab.quiz";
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

// Widgets are drawn one by one, so a panel grows for a few frames.
async function untilDrawn(element, signal) {
  for (let still = 0, height = 0; still < STILL_FRAMES && !signal.aborted; ) {
    await new Promise(requestAnimationFrame);
    const now = element.parentElement?.offsetHeight;
    still = now && now === height ? still + 1 : 0;
    height = now;
  }
}

function personIsBusy() {
  const focused = document.activeElement;
  const editing = focused.isContentEditable && focused.textContent.trim();
  return editing || focused.matches("textarea") || focused.closest(".mcp-lab-live");
}

// The focus never goes to a button: a stray key must not give consent.
function bringForward(box) {
  if (personIsBusy()) return;
  const view = box.closest(".jp-WindowedPanel-outer") ?? document.documentElement;
  const first = box.querySelector(".field :is(input, textarea)");
  const target = first?.type === "text" && !first.value ? first : box;
  target.focus({ preventScroll: true });
  box.scrollIntoView({ block: box.offsetHeight > view.clientHeight ? "start" : "nearest" });
}

function render({ model, el }) {
  if (!document.mcpLabListening) {
    document.mcpLabListening = true;
    ignoreDoublePresses();
    letBoxesTakeTheFocus();
    submitOnEnter();
  }
  el.style.display = "none";
  if (!model.get("waiting")) return;

  const gone = new AbortController();
  let box, cell;
  untilDrawn(el, gone.signal).then(() => {
    if (gone.signal.aborted) return;
    box = el.parentElement;
    cell = box.closest(".jp-Cell");
    box.tabIndex = -1;
    Object.assign(box.style, { outline: "none", scrollMargin: "12px" });
    if (!box.contains(document.activeElement)) bringForward(box);
    box.classList.add("mcp-lab-live");
  });
  return () => {
    gone.abort();
    box?.classList.remove("mcp-lab-live");
    requestAnimationFrame(() => {
      const next = cell?.querySelector(".mcp-lab-live");
      if (next) bringForward(next);
      else if (document.activeElement === document.body) cell?.focus({ preventScroll: true });
    });
  };
}

// Tells the kernel when a waiting panel's last view has gone, and no other has been drawn.
export default () => {
  let views = 0;
  return {
    render(view) {
      const leave = render(view);
      if (!leave) return;
      views += 1;
      return () => {
        leave();
        views -= 1;
        setTimeout(() => {
          if (views) return;
          view.model.set("erased", true);
          view.model.save_changes();
        }, REDRAW_MS);
      };
    },
  };
};
