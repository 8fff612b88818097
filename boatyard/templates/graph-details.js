// What the side panel says of one task.
"use strict";

function detailsOf(task, onLink) {
  const heading = (text, className = "") => element("h3", { className }, text);
  const quiet = (text) => element("p", { className: "quiet" }, text);
  const code = (text) => element("code", {}, text);
  const pairs = (list) =>
    element("dl", {}, ...list.flatMap(([name, ...value]) => [element("dt", {}, name), element("dd", {}, ...value)]));
  const folded = (summary, ...inside) => element("details", {}, element("summary", {}, summary), ...inside);

  function value(text) {
    const lines = text.trimEnd().split("\n").length;
    if (lines === 1 && text.length <= 200) return code(text);
    return folded(lines > 1 ? `${lines} lines` : `${text.length} characters`, element("pre", {}, text));
  }

  function change({ action, fields }) {
    const line = (text) => element("span", { className: { "+": "create", "-": "delete" }[text[0]] ?? "" }, text);
    const differences = fields.flatMap((field) => [
      element("p", {}, field.name, field.forces_replacement ? " (forces replacement)" : ""),
      element("pre", {}, ...field.lines.map(line)),
    ]);
    const badge = element("span", { className: `badge ${action}` }, `${SIGNS[action]} ${action}`);
    return [element("p", {}, badge), ...differences];
  }

  function origin({ builder, position, document, path, lines }) {
    const quoted = lines.map(({ line, text }) => `${String(line).padStart(3)} | ${text}`);
    return [
      element("p", {}, `The ${builder} builder, from `, lines.length ? code(position) : "a default"),
      ...(path ? [quiet(`${document}, ${path}`)] : []),
      ...(lines.length ? [element("pre", {}, quoted.join("\n"))] : []),
    ];
  }

  // The first few of a list, with the rest folded.
  function few(items, most, show) {
    const rest = items.slice(most).flatMap(show);
    const more = rest.length ? [folded(`${items.length - most} more`, ...rest)] : [];
    return items.length ? [...items.slice(0, most).flatMap(show), ...more] : [quiet("Nothing")];
  }

  const link = (key) => element("button", { className: "link", onclick: () => onLink(key) }, key);
  const plan = [
    ...(task.changes ? [heading("In the plan"), ...task.changes.flatMap(change)] : []),
    ...(task.risks ?? []).map((risk) => element("p", { className: "risk" }, risk)),
  ];
  const title = element("h2", {}, `${task.kind}/`, element("wbr"), task.key.slice(task.kind.length + 1));
  if (!task.fields) return [title, quiet("The spec does not ask for this."), ...plan];
  return [
    title,
    pairs([
      ["Phase", task.phase],
      ["Lifecycle", task.lifecycle, quiet(task.lifecycle_reason)],
      ["Terraform", task.terraform ? code(task.terraform) : "No block of its own"],
    ]),
    ...plan,
    heading("Made by"),
    ...few(task.origins, 3, origin),
    heading("Fields"),
    pairs(task.fields.map((field) => [field.name, value(field.value)])),
    heading("Needs", "needs"),
    ...few(task.needs, 10, link),
    heading("Needed by", "needed-by"),
    ...few(task.needed_by, 10, link),
  ];
}
