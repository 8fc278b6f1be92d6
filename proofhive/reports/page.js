"use strict";
// Text reaches the page only as text nodes.
const ROWS_PER_PAGE = 100;
const LONG_TEXT = 3000;
const MARKS = {
  solved: ["✓", "good"], answered: ["✓", "good"], validated: ["✓", "good"],
  sorry_decreased: ["◐", "part"], disproved: ["≠", "other"], refused: ["–", "none"],
  error: ["!", "bad"], crashed: ["!", "bad"], provider_outage: ["!", "bad"], not_run: ["?", "none"],
  unfinished: ["?", "none"],
};
const mark = (outcome) => MARKS[outcome] || ["·", "none"];
const byId = (id) => document.getElementById(id);

function make(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function unpack(id) {
  const bytes = Uint8Array.from(atob(byId(id).textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const childrenOf = (runs, name) =>
  Object.keys(runs).filter((other) => other.slice(0, other.lastIndexOf("/")) === name && other.includes("/"));

// A block that scrolls must be in the keyboard's reach.
const block = (text) => Object.assign(make("pre", "", text), { tabIndex: 0 });

function longText(text) {
  if (text.length <= LONG_TEXT) return block(text);
  const start = block(`${text.slice(0, LONG_TEXT)} …`);
  const all = make("details", "all", make("summary", "quiet", `all ${text.length} characters`), block(text));
  all.ontoggle = () => { start.hidden = all.open; };
  return make("div", "", start, all);
}

function item(each) {
  if (typeof each === "string") return longText(each);
  if (each.image) return Object.assign(make("img", ""), { src: `data:image/png;base64,${each.image}`, alt: "a chart" });
  if (each.prompt) return make("details", "prompt", make("summary", "quiet", "the prompt"), block(each.prompt));
  const labelled = ([name, text]) => [make("div", "quiet", name), longText(text)];
  return make("div", "call", make("b", "", each.call), ...each.arguments.flatMap(labelled),
    ...(each.answer ? labelled(["its answer", each.answer]) : []));
}

// Where the browser allows no copying, the text is selected for the reader to copy.
function copyable(title, text) {
  if (!text) return [];
  const [shown, copy] = [block(text), make("button", "copy", "Copy")];
  copy.ariaLive = "polite";
  copy.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text);
      copy.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(shown);
      copy.textContent = "Selected";
    }
  };
  return [make("h3", "", title, copy), shown];
}

// What stands between backticks is code.
const sentence = (text) =>
  make("p", "", ...text.split("`").map((part, number) => (number % 2 ? make("code", "", part) : part)));

// A click on a heading sorts by its column, and a second click the other way.
function headings(names, sort) {
  const row = make("tr", "", ...names.map((name) => make("th", "", make("button", "", name))));
  [...row.children].forEach((heading, column) => {
    heading.firstChild.onclick = () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      for (const other of row.children) other.ariaSort = null;
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      sort(column, sign);
    };
  });
  return row;
}

const byText = new Intl.Collator("en", { numeric: true }).compare;
const figure = (text) => parseFloat(text.replace(/[$,]/g, ""));

function sortable(table) {
  const [head, ...rows] = table.rows;
  head.replaceWith(headings([...head.cells].map((cell) => cell.textContent), (column, sign) => {
    const text = (row) => row.cells[column].textContent;
    rows.sort((a, b) => sign * (figure(text(a)) - figure(text(b)) || byText(text(a), text(b))));
    table.tBodies[0].append(...rows);
  }));
}

// It names the cell, not its place, so that it holds in a later report of the same job.
function address(data, number) {
  const [target, arm, seed] = data.cells[number];
  return `#${new URLSearchParams({ target: data.targets[target], arm: data.arms[arm], seed })}`;
}

function timeline(turns) {
  return turns.map(([seconds, agent, onward, texts]) =>
    make("div", "turn", make("b", "", agent), ` → ${onward} `, make("span", "quiet", `${seconds} s`),
      ...texts.map(item)));
}

function subgoal(runs, name) {
  const turns = runs[name];
  const target = turns[0][3].map((goal) => goal.slice(goal.lastIndexOf("⊢"))).join("; ");
  const ending = turns.at(-1)[2];
  return make("div", "run",
    make("details", "",
      make("summary", "", make("span", ending === "success" ? "good" : "none", `${ending} `), target),
      ...timeline(turns)),
    ...childrenOf(runs, name).map((child) => subgoal(runs, child)));
}

async function showCell(data, number) {
  const [target, arm, seed, outcome] = data.cells[number];
  const cell = (await unpack(`part${Math.floor(number / data.part)}`))[number % data.part];
  const turns = cell.runs[cell.run] || [];
  const { input_tokens: read, output_tokens: written, cost } = cell.usage;
  const spent = read + written ? ` · ${read + written} tokens, ${cost === null ? "cost unknown" : `$${cost.toFixed(4)}`}` : "";
  const section = (title, nodes) => (nodes.length ? [make("h3", "", title), ...nodes] : []);
  const listed = (names) => (names.length ? [block(names.join("\n"))] : []);
  const close = make("button", "", "Close");
  close.onclick = () => byId("detail").close();
  byId("detail").replaceChildren(
    make("div", "bar", close),
    Object.assign(make("h2", "", data.targets[target]), { id: "title" }),
    make("p", "", make("b", mark(outcome)[1], outcome), cell.author ? ` by ${cell.author}` : "",
      ` · ${data.arms[arm]} · seed ${seed} · ${cell.elapsed_s} s · iterations: ${cell.iterations}${spent}`),
    make("p", "", Object.assign(make("a", "", "The address of this run"), { href: address(data, number) })),
    sentence(cell.why),
    ...(cell.reason && cell.reason !== "success" ? [longText(cell.reason)] : []),
    ...section("What to do next", cell.next ? [sentence(cell.next)] : []),
    ...section("Goal", listed(cell.goal ? [cell.goal] : turns[0]?.[3].filter((each) => typeof each === "string") || [])),
    ...section("The error", listed(cell.error ? [cell.error] : [])),
    ...copyable("Result", cell.proof),
    ...section("It rests on a sorry in", listed(cell.depends_on)),
    ...section("It uses the axioms", listed(cell.axioms)),
    ...copyable("The best sketch", cell.sketch),
    ...section("The sketch leaves open", cell.sketch ? cell.open_goals.map(block) : []),
    ...section("Lemmas that may help", listed(cell.lemmas)),
    ...section("Subgoals", childrenOf(cell.runs, cell.run).map((child) => subgoal(cell.runs, child))),
    ...section("Timeline", timeline(turns)));
  if (!byId("detail").open) byId("detail").showModal();
  byId("detail").scrollTop = 0;
}

function rowsOf(data) {
  const rows = data.targets.map((name) => ({ name, words: name.toLowerCase(), arms: data.arms.map(() => []) }));
  data.cells.forEach(([target, arm, , outcome], number) => {
    rows[target].arms[arm].push(number);
    if (!rows[target].words.includes(` ${outcome}`)) rows[target].words += ` ${outcome}`;
  });
  const solves = (cells) => cells.some((number) => data.successes.includes(data.cells[number][3]));
  for (const row of rows) row.differs = new Set(row.arms.filter((cells) => cells.length).map(solves)).size > 1;
  return rows;
}

function button(data, number) {
  const [, , seed, outcome] = data.cells[number];
  const node = make("button", `mark ${mark(outcome)[1]}`, mark(outcome)[0]);
  node.title = node.ariaLabel = `seed ${seed}: ${outcome}`;
  node.onclick = () => {
    history.pushState("opened", "", address(data, number));
    byId("lost").hidden = true;
    showCell(data, number);
  };
  return node;
}

unpack("data").then((data) => {
  const rows = rowsOf(data);
  let page = 0;
  const solved = (row, arm) => row.arms[arm].filter((number) => data.successes.includes(data.cells[number][3])).length;
  const head = headings(["target", ...data.arms], (column, sign) => {
    rows.sort((a, b) => sign * (column ? solved(a, column - 1) - solved(b, column - 1) : byText(a.name, b.name)));
    draw(0);
  });
  function draw(step) {
    const wanted = byId("filter").value.toLowerCase();
    const kept = rows.filter((row) => row.words.includes(wanted) && (row.differs || !byId("differ").checked));
    const pages = Math.max(1, Math.ceil(kept.length / ROWS_PER_PAGE));
    page = step ? Math.max(0, Math.min(pages - 1, page + step)) : 0;
    byId("page").textContent = `${page + 1} of ${pages}`;
    // A button that is really disabled would lose the focus.
    byId("back").ariaDisabled = page === 0;
    byId("next").ariaDisabled = page === pages - 1;
    byId("grid").tBodies[0].replaceChildren(
      ...kept.slice(page * ROWS_PER_PAGE, (page + 1) * ROWS_PER_PAGE).map((row) =>
        make("tr", "", make("td", "", row.name),
          ...row.arms.map((cells) => make("td", "", ...cells.map((number) => button(data, number)))))));
  }
  byId("filter").oninput = byId("differ").onchange = () => draw(0);
  byId("back").onclick = () => draw(-1);
  byId("next").onclick = () => draw(1);
  const outcomes = [...new Set(data.cells.map((cell) => cell[3]))].sort();
  byId("key").append(
    ...outcomes.map((name) => make("span", mark(name)[1], `${mark(name)[0]} ${name}`)),
    "Click a mark for its story.");
  byId("grid").tHead.append(head);
  draw(0);
  if (byId("arms")) sortable(byId("arms"));
  const named = () => (location.hash ? data.cells.findIndex((_, n) => address(data, n) === location.hash) : -1);
  // Close undoes the step that opened the run, so that Back then leaves the page.
  byId("detail").onclose = () => {
    if (byId("detail").open || named() < 0) return;
    if (history.state === "opened") history.back();
    else history.replaceState(null, "", location.href.split("#")[0]);
  };
  (window.onhashchange = () => {
    const number = named();
    byId("lost").hidden = number >= 0 || !location.hash;
    if (number >= 0) showCell(data, number);
    else byId("detail").close();
  })();
});
