// Draws the graph: a frame for each phase, a box for each kind, a row for each task.
"use strict";

const SIGNS = { create: "+", update: "~", replace: "-/+", delete: "-" };

// Text from a spec only ever becomes a text node or a property, never markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

class Picture {
  static GAP = 24;
  static PADDING = 20;
  static HEADING = 42;

  constructor(data, { onTask, onKind }) {
    this.world = document.getElementById("world");
    this.tasks = new Map(data.tasks.map((task) => [task.key, task]));
    this.kinds = new Map();
    this.rows = new Map();
    for (const task of data.tasks) {
      if (!this.kinds.has(task.kind)) {
        this.kinds.set(task.kind, { name: task.kind, phase: task.phase, tasks: [] });
      }
      this.kinds.get(task.kind).tasks.push(task);
      this.rows.set(task, this.row(task, data.cluster, onTask));
    }
    this.phases = data.phases
      .map((name) => ({ name, kinds: [...this.kinds.values()].filter((k) => k.phase === name) }))
      .filter((phase) => phase.kinds.length);
    for (const phase of this.phases) {
      const heading = element("h2", {}, phase.name);
      phase.frame = element("div", { className: `phase ${phase.name}` }, heading);
      this.world.append(phase.frame, ...phase.kinds.map((k) => this.box(k, data.actions, onKind)));
    }
    this.edges = this.edgesBetweenKinds();
  }

  row(task, cluster, onTask) {
    let name = task.key.slice(task.kind.length + 1);
    name = name.replaceAll(`.${cluster}`, "").replaceAll(`-${cluster.replaceAll(".", "-")}`, "");
    const className = `task ${task.action ?? ""} ${task.writes ? "" : "unwritten"}`;
    const label = task.action ? `${SIGNS[task.action]} ${name}` : name;
    return element("button", { className, title: task.key, onclick: () => onTask(task) }, label);
  }

  box(kind, actions, onKind) {
    const badges = [...actions, undefined].flatMap((action) => {
      const count = kind.tasks.filter((task) => task.action === action).length;
      const className = `badge ${action ?? "total"}`;
      return count ? [element("span", { className }, `${SIGNS[action] ?? ""}${count}`)] : [];
    });
    const name = element("span", { className: "name" }, kind.name);
    kind.head = element("button", { onclick: () => onKind(kind) }, name, ...badges);
    kind.list = element("div", { className: "rows", onscroll: () => this.highlight(this.chosen) });
    kind.list.append(...kind.tasks.map((task) => this.rows.get(task)));
    kind.box = element("section", { className: `kind ${kind.phase}` }, kind.head, kind.list);
    kind.box.dataset.kind = kind.name;
    kind.box.classList.toggle("unwritten", !kind.tasks.some((task) => task.writes));
    return kind.box;
  }

  kindOf(key) {
    return this.kinds.get(this.tasks.get(key).kind);
  }

  // An arrow that others already imply is left out, or most kinds would point at the network.
  edgesBetweenKinds() {
    const needs = new Map();
    for (const kind of this.kinds.values()) {
      const needed = kind.tasks.flatMap((task) => task.needs.map((key) => this.kindOf(key)));
      needs.set(kind, new Set(needed.filter((other) => other !== kind)));
    }
    for (const direct of needs.values()) {
      for (const target of [...direct]) {
        direct.delete(target);
        const reached = new Set(direct);
        for (const kind of reached) needs.get(kind).forEach((next) => reached.add(next));
        if (!reached.has(target)) direct.add(target);
      }
    }
    return [...needs].flatMap(([from, direct]) => [...direct].map((to) => ({ from, to })));
  }

  // `listed` gives the tasks whose rows a kind shows, and `matches` says which are looked for.
  draw(listed, matches, shape) {
    for (const kind of this.kinds.values()) {
      const shown = new Set(listed(kind));
      kind.tasks.forEach((task) => (this.rows.get(task).hidden = !shown.has(task)));
      kind.list.hidden = !shown.size;
      kind.isOpen = shown.size === kind.tasks.length;
      kind.matches = kind.tasks.some(matches);
      kind.head.setAttribute("aria-expanded", kind.isOpen);
      kind.box.classList.toggle("wide", shown.size > 3);
    }
    for (const kind of this.kinds.values()) {
      Object.assign(kind, { width: kind.box.offsetWidth, height: kind.box.offsetHeight });
    }
    this.phases.forEach((phase) => this.layOut(phase));
    this.arrange(shape);
    const paths = this.edges.map(({ from, to }) =>
      this.arrow(from, from.y + 14, to, to.y + 14, from.phase === to.phase ? "" : "across"),
    );
    document.getElementById("edges").replaceChildren(...paths);
  }

  layOut(phase) {
    const graph = new dagre.graphlib.Graph();
    graph.setGraph({ rankdir: "RL", nodesep: 18, edgesep: 4, ranksep: 38 });
    for (const { name, width, height } of phase.kinds) graph.setNode(name, { width, height });
    for (const { from, to } of this.edges) {
      if (from.phase === phase.name && to.phase === phase.name) graph.setEdge(from.name, to.name, {});
    }
    dagre.layout(graph);
    for (const kind of phase.kinds) kind.centre = graph.node(kind.name);
    phase.width = graph.graph().width + 2 * Picture.PADDING;
    phase.height = graph.graph().height + Picture.PADDING + Picture.HEADING;
  }

  // Puts the phases in the rows that suit the window's shape best, and keeps to those.
  arrange(shape) {
    const sum = (sizes) => sizes.reduce((a, b) => a + b + Picture.GAP);
    const widthOf = (band) => sum(band.map((phase) => phase.width));
    const heightOf = (band) => Math.max(...band.map((phase) => phase.height));
    const sizeOf = (bands) => ({
      width: Math.max(...bands.map(widthOf)),
      height: sum(bands.map(heightOf)),
    });
    const cost = (bands) => Math.max(sizeOf(bands).width / shape, sizeOf(bands).height);
    const all = this.phases;
    const choices = all.map((_, at) => (at ? [all.slice(0, at), all.slice(at)] : [all]));
    this.bands ??= [...choices, all.map((phase) => [phase])].sort((a, b) => cost(a) - cost(b))[0];
    Object.assign(this, sizeOf(this.bands));
    let y = 0;
    for (const band of this.bands) {
      const spare = (this.width - widthOf(band)) / band.length;
      let x = 0;
      for (const phase of band) {
        const [width, height] = [phase.width + spare, heightOf(band)];
        phase.frame.style.cssText = `left:${x}px; top:${y}px; width:${width}px; height:${height}px`;
        const left = x + Picture.PADDING + spare / 2;
        const top = y + Picture.HEADING + (height - phase.height) / 2;
        for (const kind of phase.kinds) {
          kind.x = Math.round(left + kind.centre.x - kind.width / 2);
          kind.y = Math.round(top + kind.centre.y - kind.height / 2);
          kind.box.style.translate = `${kind.x}px ${kind.y}px`;
        }
        x += width + Picture.GAP;
      }
      y += heightOf(band) + Picture.GAP;
    }
  }

  arrow(from, y1, to, y2, className) {
    const leaves = to.x >= from.x + from.width ? 1 : -1;
    const enters = from.x >= to.x + to.width ? 1 : -1;
    const x1 = from.x + (leaves > 0 ? from.width : 0);
    const x2 = to.x + (enters > 0 ? to.width : 0);
    const bend = Math.max(30, Math.abs(x2 - x1) / 2);
    const path = document.createElementNS(this.world.querySelector("svg").namespaceURI, "path");
    const curve = `${x1 + leaves * bend} ${y1} ${x2 + enters * bend} ${y2} ${x2} ${y2}`;
    path.setAttribute("d", `M${x1} ${y1}C${curve}`);
    path.setAttribute("class", className);
    return path;
  }

  // The height of a task's row, or of its box's heading while the row is out of sight.
  levelOf(task) {
    const [kind, row] = [this.kindOf(task.key), this.rows.get(task)];
    const middle = row.offsetTop + row.offsetHeight / 2 - kind.list.scrollTop;
    const isSeen = !row.hidden && middle > 0 && middle < kind.list.clientHeight;
    return kind.y + (isSeen ? kind.list.offsetTop + middle : 14);
  }

  highlight(chosen) {
    this.chosen = chosen;
    const [needs, neededBy] = [new Set(chosen?.needs), new Set(chosen?.needed_by)];
    for (const [task, row] of this.rows) {
      row.classList.toggle("needs", needs.has(task.key));
      row.classList.toggle("needed-by", neededBy.has(task.key));
      row.ariaCurrent = task === chosen ? "true" : null;
    }
    const tied = new Set([...needs, ...neededBy].map((key) => this.kindOf(key)));
    for (const kind of this.kinds.values()) {
      const stands = chosen ? tied.has(kind) || kind.name === chosen.kind : kind.matches;
      kind.box.classList.toggle("faded", !stands);
    }
    const end = (key) => [this.kindOf(key), this.levelOf(this.tasks.get(key))];
    const paths = [
      ...[...needs].map((key) => this.arrow(...end(chosen.key), ...end(key), "needs")),
      ...[...neededBy].map((key) => this.arrow(...end(key), ...end(chosen.key), "needed-by")),
    ];
    const distinct = new Map(paths.map((path) => [path.getAttribute("d"), path]));
    document.getElementById("ties").replaceChildren(...distinct.values());
    this.world.classList.toggle("has-choice", Boolean(chosen));
  }
}
