// What the reader can do: search, choose a task, open a kind, pan and zoom.
"use strict";

const MOST_ROWS_UNASKED = 3;
const MOST_CHANGES_UNASKED = 6;
const MARGIN = 16;

const byId = (id) => document.getElementById(id);
const [view, search, details] = ["view", "search", "details"].map(byId);
const data = JSON.parse(byId("data").textContent);
const picture = new Picture(data, { onTask: choose, onKind: toggle });
const camera = { x: 0, y: 0, scale: 1 };
const opened = new Map();
let words = [];
let action = null;
let chosen = null;

function matches(task) {
  const text = `${task.key} ${task.terraform ?? ""}`.toLowerCase();
  return (!action || task.action === action) && words.every((word) => text.includes(word));
}

const isFiltered = () => Boolean(action || words.length);

function listed(kind) {
  if (opened.has(kind)) return opened.get(kind) ? kind.tasks : [];
  if (isFiltered()) return kind.tasks.filter(matches);
  if (kind.tasks.length <= MOST_ROWS_UNASKED) return kind.tasks;
  const changed = kind.tasks.filter((task) => task.action);
  return changed.length <= MOST_CHANGES_UNASKED ? changed : [];
}

function draw() {
  picture.draw(listed, matches, view.clientWidth / view.clientHeight);
  picture.highlight(chosen);
  const found = isFiltered() ? `${data.tasks.filter(matches).length} of ` : "";
  byId("count").textContent = `${found}${data.tasks.length} tasks`;
}

function filter() {
  words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  opened.clear();
  choose(null);
  draw();
  fit();
}

function toggle(kind) {
  const [{ x, y }, { isFitted }] = [kind, camera];
  opened.set(kind, !kind.isOpen);
  draw();
  // The box stays under the pointer while the others make room.
  pan((x - kind.x) * camera.scale, (y - kind.y) * camera.scale);
  reveal(kind.box);
  camera.isFitted = isFitted;
}

function choose(task) {
  chosen = task;
  details.hidden = !task;
  if (task) {
    const row = picture.rows.get(task);
    if (row.hidden) {
      opened.set(picture.kindOf(task.key), true);
      draw();
    }
    const close = element("button", { id: "close", ariaLabel: "Close", onclick: leave }, "\u00d7");
    details.replaceChildren(close, ...detailsOf(task, (key) => choose(picture.tasks.get(key))));
    details.scrollTop = 0;
    details.focus();
    const list = row.parentElement;
    if (row.offsetTop < list.scrollTop || row.offsetTop >= list.scrollTop + list.clientHeight) {
      list.scrollTop = row.offsetTop;
    }
    if (camera.isFitted) fit();
    reveal(row);
  }
  picture.highlight(task);
}

function leave() {
  const row = picture.rows.get(chosen);
  choose(null);
  if (camera.isFitted) fit();
  (row.hidden ? view : row).focus();
}

function pan(dx, dy) {
  Object.assign(camera, { x: camera.x + dx, y: camera.y + dy, isFitted: false });
  picture.world.style.transform = `translate(${camera.x}px, ${camera.y}px) scale(${camera.scale})`;
}

function zoom(factor, x = view.clientWidth / 2, y = view.clientHeight / 2) {
  const change = Math.min(3, Math.max(0.1, camera.scale * factor)) / camera.scale;
  camera.scale *= change;
  pan((x - camera.x) * (1 - change), (y - camera.y) * (1 - change));
}

function fit() {
  const [width, height] = [view.clientWidth, view.clientHeight];
  const scale = Math.min(1.2, (width - 2 * MARGIN) / picture.width, (height - 2 * MARGIN) / picture.height);
  Object.assign(camera, { x: 0, y: 0, scale });
  pan((width - picture.width * scale) / 2, (height - picture.height * scale) / 2);
  camera.isFitted = true;
}

function reveal(target) {
  const [inner, outer] = [target.getBoundingClientRect(), view.getBoundingClientRect()];
  const shift = (low, high) =>
    Math.max(0, outer[low] + MARGIN - inner[low]) || Math.min(0, outer[high] - MARGIN - inner[high]);
  const [dx, dy] = [shift("left", "right"), shift("top", "bottom")];
  if (dx || dy) pan(dx, dy);
}

for (const name of data.actions) {
  const count = data.tasks.filter((task) => task.action === name).length;
  const properties = { className: name, disabled: !count, ariaPressed: "false" };
  const button = element("button", properties, `${SIGNS[name]} ${count} to ${name}`);
  button.onclick = () => {
    action = action === name ? null : name;
    for (const each of byId("actions").children) each.ariaPressed = each.className === action;
    filter();
  };
  byId("actions").append(button);
}

search.oninput = filter;
search.onkeydown = (event) => {
  const first = event.key === "Enter" && data.tasks.find(matches);
  if (first) choose(first);
};
byId("zoom-in").onclick = () => zoom(1.25);
byId("zoom-out").onclick = () => zoom(0.8);
byId("fit").onclick = fit;
window.onresize = () => camera.isFitted && fit();

const KEYS = {
  ArrowLeft: () => pan(60, 0),
  ArrowRight: () => pan(-60, 0),
  ArrowUp: () => pan(0, 60),
  ArrowDown: () => pan(0, -60),
  "+": () => zoom(1.25),
  "=": () => zoom(1.25),
  "-": () => zoom(0.8),
  0: fit,
};
document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target === search) return;
  if (event.key === "/") search.focus();
  else if (event.key === "Escape" && chosen) leave();
  else if (event.key in KEYS && !details.contains(event.target)) KEYS[event.key]();
  else return;
  event.preventDefault();
};
picture.world.addEventListener("focusin", ({ target }) => {
  // A long list scrolls to the row first.
  if (target.matches(":focus-visible")) requestAnimationFrame(() => reveal(target));
});

view.onwheel = (event) => {
  const list = event.target.closest(".rows");
  if (list && list.scrollHeight > list.clientHeight && !event.ctrlKey) return;
  event.preventDefault();
  const { left, top } = view.getBoundingClientRect();
  zoom(Math.exp(-event.deltaY / 500), event.clientX - left, event.clientY - top);
};
view.onpointerdown = (down) => {
  if (down.button || down.target.matches(".rows")) return;
  let last = down;
  view.onpointermove = (move) => {
    if (!move.buttons) view.onpointermove = null;
    // A click may wobble. Capturing the pointer is what keeps a drag from ending in one.
    else if (last !== down || Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY) > 4) {
      view.setPointerCapture(move.pointerId);
      pan(move.clientX - last.clientX, move.clientY - last.clientY);
      last = move;
    }
  };
};

draw();
fit();
