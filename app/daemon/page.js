// The analyst's page. The address after # says what is shown; the daemon renders each view.
{
  const $ = (selector, within = document) => within.querySelector(selector);
  const main = $("main"), status = $("#status"), dialog = $("dialog");
  const MOST_ROWS = 1000, STATUS_MS = 5000, NEAR_PIXELS = 2;
  const place = () => new URLSearchParams(location.hash.slice(1));
  const recording = () => `/recordings/${encodeURIComponent(place().get("recording"))}`;

  let fading;
  function say(text, failed = false) {
    status.textContent = text;
    status.dataset.failed = failed;
    clearTimeout(fading);
    if (!failed) fading = setTimeout(() => (status.textContent = ""), STATUS_MS);
  }

  async function ask(path, body) {
    const headers = { Authorization: `Bearer ${sessionStorage.token}`, "Content-Type": "application/json" };
    const request = body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers };
    const response = await fetch(path, request).catch(() => {
      throw new Error("The daemon does not answer. Is `saccade serve` still running?");
    });
    if (response.status === 401) throw new Error("Open the address that `saccade page` prints.");
    const isJson = response.headers.get("Content-Type")?.includes("json");
    const answer = await (isJson ? response.json() : response.text());
    if (!response.ok) throw new Error(answer.detail ?? answer);
    return answer;
  }

  function element(tag, ...children) {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
  }

  const notice = (text) => Object.assign(element("p", text), { className: "notice", role: "alert" });

  // The daemon's templates escape every value.
  async function view(path, body) {
    const template = element("template");
    template.innerHTML = await ask(`/views${path}`, body);
    return template.content;
  }

  // Of several requests for one box, only the latest is shown.
  const awaited = new WeakMap();
  async function fill(box, content) {
    awaited.set(box, content);
    box.ariaBusy = true;
    const node = await content.catch((error) => notice(error.message));
    if (awaited.get(box) !== content) return false;
    box.replaceChildren(node);
    box.ariaBusy = false;
    return box.isConnected && !box.closest('[aria-busy="true"]');
  }

  const listing = (name) => fill(main, view(`/${name}?offset=${Number(place().get("offset"))}`));
  const VIEWS = {
    recordings: () => listing("recordings"),
    surprises: () => listing("surprises"),
    memory: () => fill(main, view("/memory")),
    query: () => fill(main, Promise.resolve($("#query").content.cloneNode(true))),
    async recording() {
      if (!(await fill(main, view(recording()))) || !$("#beats")) return;
      if (place().has("at")) await showBeat(place().get("at"), { scrolls: true });
      else $("#beats [data-show]").click();
    },
    async review() {
      if (await fill(main, view(`${recording()}/review`, {}))) $("#questions [data-show]")?.click();
    },
  };

  function route() {
    const here = place();
    if (here.has("token")) {
      sessionStorage.token = here.get("token");
      here.delete("token");
      history.replaceState(null, "", `#${here}`);
    }
    const name = Object.hasOwn(VIEWS, here.get("view")) ? here.get("view") : "recordings";
    for (const tab of document.querySelectorAll(".tabs a")) tab.ariaCurrent = tab.hash === `#view=${name}`;
    say("");
    scrollTo(0, 0);
    VIEWS[name]();
  }

  async function showBeat(at, { scrolls = false, ...more } = {}) {
    for (const each of main.querySelectorAll("[data-show]")) each.ariaCurrent = each.dataset.show === at;
    if (scrolls) $("#beats").scrollIntoView();
    const times = new URLSearchParams({ at, ...more });
    if (!(await fill($("#beats .stage"), view(`${recording()}/beat?${times}`)))) return;
    const here = place();
    here.set("at", $(".beat")?.dataset.seconds ?? at);
    history.replaceState(null, "", `#${here}`);
  }

  const asked = () => $('#questions [aria-current="true"]');
  const showQuestion = () => fill($("#questions .stage"), view(`${recording()}/question?at=${asked().dataset.show}`));

  function step(by) {
    const beside = (each) => (by > 0 ? each?.nextElementSibling : each?.previousElementSibling);
    if (asked()) return beside(asked())?.matches("[data-show]") && (beside(asked()).click(), true);
    const at = beside($(".beats [aria-current]"))?.dataset.seconds;
    return at && showBeat(at);
  }

  async function label(name) {
    const question = asked(), stage = $(".stage"), path = recording();
    // A label is for what can be seen, so keys do nothing while the next view loads.
    if (main.ariaBusy === "true" || stage.ariaBusy === "true") return;
    stage.ariaBusy = true;
    const at = $(".beat")?.dataset.seconds;
    await (question
      ? ask("/labels", { answers: { [question.dataset.indicator]: name } })
      : ask(`${path}/labels`, { at: Number(at), name })
    ).finally(() => (stage.ariaBusy = false));
    if (!stage.isConnected) return;
    if (!question) {
      say(`Labelled the beat at ${at} s ${name}.`);
      return Promise.all([showBeat(at), fill($("#overview"), view(path).then((all) => $("#overview", all)))]);
    }
    $("output", question).value = name;
    const open = [...main.querySelectorAll("#questions output")].filter((each) => !each.value);
    say(open.length ? `Answered ${name}.` : "Every question has an answer.");
    if (question !== asked() || !step(1)) await showQuestion();
  }

  async function teach(form) {
    const { at, lead, name } = form.elements, alert = $(".notice", form);
    form.inert = form.ariaBusy = true;
    try {
      const pointer = { at: Number(at.value), lead: lead.value, name: name.value };
      const taught = await ask(`${recording()}/teach`, pointer);
      dialog.close();
      say(`Taught ${taught.families.join(", ")}, from ${taught.look_alikes} look-alikes.`);
      await showBeat($(".beat").dataset.seconds);
    } catch (error) {
      Object.assign(alert, { hidden: false, textContent: error.message });
    } finally {
      form.inert = form.ariaBusy = false;
    }
  }

  async function table(cypher) {
    const { columns, rows, truncated } = await ask("/query", { cypher, limit: MOST_ROWS });
    const text = (value) => (typeof value === "string" ? value : value === null ? "" : JSON.stringify(value));
    const row = (tag, values) => element("tr", ...values.map((value) => element(tag, text(value))));
    const count = `${truncated ? "The first " : ""}${rows.length} ${rows.length === 1 ? "row" : "rows"}`;
    return element("table", element("caption", count), row("th", columns), ...rows.map((each) => row("td", each)));
  }

  const FORMS = {
    teach,
    label: (form) => label(form.elements.name.value),
    query: (form) => fill($("#answer"), table(form.elements.cypher.value)),
  };

  addEventListener("unhandledrejection", ({ reason }) => say(reason.message, true));
  addEventListener("hashchange", route);

  document.addEventListener("submit", (event) => {
    event.preventDefault();
    FORMS[event.target.dataset.does](event.target);
  });

  document.addEventListener("click", ({ target }) => {
    const { label: name, step: by, closes } = target.dataset;
    if (name) label(name);
    else if (by) step(Number(by));
    else if (closes !== undefined) dialog.close();
    else if (target === status) say("");
    else if (target.hash === location.hash) route();
  });

  document.addEventListener("keydown", (event) => {
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    if (event.target.form && event.key === "Enter" && modified) return event.target.form.requestSubmit();
    if (modified || event.repeat || dialog.open || event.target.matches("input, textarea")) return;
    const buttons = [...main.querySelectorAll(".labeller [data-key]")];
    const button = buttons.find((each) => each.dataset.key === event.key.toLowerCase());
    if (button) event.preventDefault(), button.click();
  });

  document.addEventListener("chosen", ({ target, detail: { dataset } }) => {
    if (target.id === "beats") showBeat(dataset.show, { middle: dataset.middle });
    if (target.id === "questions") showQuestion();
  });

  document.addEventListener("pointed", ({ detail: { seconds, pixel, lead, view: picture, event } }) => {
    if (!$("#beats")) return;
    const at = seconds.toFixed(3);
    if (picture === "timeline") return showBeat(at, { scrolls: true, within: NEAR_PIXELS * pixel });
    if (picture === "strip" && !event.shiftKey) return showBeat(at);
    Object.assign($(".pointer", dialog).style, { left: `${event.clientX}px`, top: `${event.clientY}px` });
    const form = $("form", dialog);
    form.reset();
    [form.elements.at.value, form.elements.lead.value, $(".notice", form).hidden] = [at, lead, true];
    dialog.showModal();
  });

  route();
}
