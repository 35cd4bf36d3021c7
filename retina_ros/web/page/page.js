// Asks the viewer node for its state, one request at a time, and passes on what the user does.

import { drawPlot, drawScene } from "./draw.js";

const PERIOD = 50; // ms between pictures, at best
const CLICK = 6; // px of the screen within which a drag is a click
const DISABLED = "the head is disabled";

const $ = (id) => document.getElementById(id);
const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));
let scene = {}; // the picture and view on show. They stand still during a drag
let drag = null;
let said = { text: "", until: 0 };

async function ask(path, options = {}) {
  const headers = { "X-Retina-Token": sessionStorage.token || "none" };
  const response = await fetch(path, { ...options, headers, signal: AbortSignal.timeout(10000) });
  $("login").hidden = response.status !== 401;
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.message);
  return answer;
}

async function act(name, body = {}) {
  const request = ask(`do/${name}`, { method: "POST", body: JSON.stringify(body) });
  const { message } = await request.catch((error) => ({ message: `Failed: ${error.message}` }));
  said = { text: message, until: performance.now() + 5000 };
  $("message").textContent = message;
}

async function show(state) {
  const picture = state.camera ? Object.assign(new Image(), { src: state.camera }) : null;
  await picture?.decode();
  if (!drag) {
    scene = { picture, view: state.view };
    drawScene($("camera"), picture, state.view);
  }
  for (const id of ["cortex", "panel"]) {
    if (state[id]) $(id).src = state[id];
    else $(id).removeAttribute("src");
  }
  for (const [id, unit, colour] of [["error", "°", "#53f07f"], ["latency", " ms", "#5cc8ff"]]) {
    const [time, value] = state[id].at(-1) ?? [];
    $(`${id}-now`).value = time > -1 ? value.toFixed(1) + unit : "";
    drawPlot($(id), state[id], unit, colour);
  }
  $("gaze").className = state.gaze;
  $("gaze").value = state.gaze || "no gaze node";
  toggle("stop", state.head === DISABLED, "Stop", "Resume");
  toggle("record", Boolean(state.bag), "Record", "End recording");
  const standing = [!state.view && "No imagevectors are coming", state.head, state.bag && `recording to ${state.bag}`];
  const news = performance.now() < said.until ? [said.text] : standing;
  $("message").textContent = [state.problem, ...news].filter(Boolean).join("; ");
}

function toggle(id, on, offLabel, onLabel) {
  $(id).classList.toggle("on", on);
  $(id).textContent = on ? onLabel : offLabel;
}

function place(event) {
  const bounds = $("camera").getBoundingClientRect();
  const shares = [(event.clientX - bounds.x) / bounds.width, (event.clientY - bounds.y) / bounds.height];
  return shares.map((share, axis) => {
    const side = scene.view.size[axis];
    return Math.min(Math.max(share * side - 0.5, 0), side - 1);
  });
}

function dragged(event) {
  const [[x, y], [toX, toY]] = [drag, place(event)];
  const box = [Math.min(x, toX), Math.min(y, toY), Math.abs(toX - x), Math.abs(toY - y)];
  const small = Math.max(box[2], box[3]) < (CLICK * scene.view.size[0]) / $("camera").clientWidth;
  return small ? [x, y, 0, 0] : box;
}

$("camera").onpointerdown = (event) => {
  if (!scene.view || event.button) return;
  $("camera").setPointerCapture(event.pointerId);
  drag = place(event);
};
$("camera").onpointermove = (event) => {
  if (drag) drawScene($("camera"), scene.picture, scene.view, dragged(event));
};
$("camera").onpointerup = (event) => {
  if (drag) act("select", { box: dragged(event), stamp: scene.view.stamp });
  drag = null;
};
$("camera").onpointercancel = () => (drag = null);

$("explore").onclick = () => act("explore");
$("release").onclick = () => act("release");
$("record").onclick = () => act($("record").classList.contains("on") ? "finish" : "record");
// Neither the second half of a hurried double click, nor a key after it, may undo a stop.
$("stop").onclick = (event) => {
  act($("stop").classList.contains("on") && event.detail < 2 ? "resume" : "stop");
  $("stop").blur();
};
addEventListener("keydown", (event) => event.key === "Escape" && act("stop"));
$("login").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.token = $("token").value;
};

for (;;) {
  const turn = pause(PERIOD);
  try {
    if (!document.hidden) await show(await ask(`state/${$("choice").value}`));
  } catch (error) {
    $("gaze").className = "";
    $("gaze").value = "not connected";
    $("message").textContent = error.message;
    drawScene($("camera")); // an old picture must not pass for a live one
    scene = {};
    drag = null;
    await pause(500);
  }
  await turn;
}
