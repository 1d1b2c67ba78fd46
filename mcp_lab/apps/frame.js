// The host's side of the frame, in Jupyter's page. It carries messages, and runs none of the app.

const MOST_MESSAGES = 2000;
const LONGEST_MESSAGE = 1_000_000;

export default () => {
  let current; // Of several views of one widget, only the newest runs the app.

  function render({ model, el }) {
    const frame = document.createElement("iframe");
    // Never allow-same-origin: a srcdoc frame would get Jupyter's origin, and with it the kernel.
    frame.sandbox = "allow-scripts allow-forms";
    frame.referrerPolicy = "no-referrer";
    frame.title = model.get("label");
    frame.dataset.fingerprint = model.get("fingerprint");
    frame.style = "display:block;width:100%;border:0;background:#fff;color-scheme:light";
    frame.srcdoc = model.get("proxy");
    let count = 0;

    // An origin of its own has no name, so "*" is the only target that reaches the frame.
    const post = (message) => frame.contentWindow?.postMessage(message, "*");
    const fromKernel = ({ text }) => post(JSON.parse(text));

    function end(why) {
      frame.remove();
      if (current !== frame) return;
      current = undefined;
      model.send({ ended: why });
    }

    function fromWindow({ source, data }) {
      // Every sandboxed frame has the origin "null", so only the source tells ours from another.
      if (!source || source !== frame.contentWindow) return;
      if (data?.method === "ui/notifications/sandbox-proxy-ready") {
        const params = { html: model.get("html") };
        post({ jsonrpc: "2.0", method: "ui/notifications/sandbox-resource-ready", params });
      } else if (data?.method === "ui/notifications/size-changed") {
        const height = data.params?.height;
        if (Number.isFinite(height)) {
          const allowed = Math.max(40, Math.min(height, model.get("tallest")));
          el.style.setProperty("--app-height", `${allowed}px`);
        }
      } else {
        const text = asJson(data);
        if (++count > MOST_MESSAGES || text.length > LONGEST_MESSAGE) end("flood");
        else model.send({ text });
      }
    }

    current?.remove();
    current = frame;
    window.addEventListener("message", fromWindow);
    el.classList.add("app-sandbox");
    // anywidget drops every message to a model that took over two seconds to start, so the kernel
    // speaks through a plain widget. It only ever replies, and the app starts once we are listening.
    const carrier = model.widget_manager.get_model(model.get("carrier"));
    carrier.then((widget) => {
      widget.on("msg:custom", fromKernel);
      if (current !== frame) return;
      el.append(frame);
      model.send({ started: true });
    });
    return () => {
      window.removeEventListener("message", fromWindow);
      carrier.then((widget) => widget.off("msg:custom", fromKernel));
      end("lost");
    };
  }

  return { render };
};

function asJson(data) {
  try {
    return JSON.stringify(data) ?? "null";
  } catch {
    return "null"; // postMessage carries cycles and big integers, and JSON does not
  }
}
