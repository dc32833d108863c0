// Draws each figure as it nears the screen, and lets a list choose what its stage shows.
{
  const OPTIONS = {
    ast: true, // interprets expressions, so that the page's policy need not allow eval
    renderer: "svg",
    mode: "vega-lite",
    scaleFactor: { png: 2 },
    actions: { export: true, source: false, compiled: false, editor: false },
  };
  const drawn = new Map();

  async function draw(figure) {
    const spec = JSON.parse(figure.querySelector("script").textContent);
    const options = { ...OPTIONS, downloadFileName: figure.dataset.view };
    const result = await vegaEmbed(figure.appendChild(document.createElement("div")), spec, options);
    drawn.set(figure, result);
    result.view.addEventListener("click", (event, item) => {
      const { at, start, stop, lead } = item?.datum ?? {};
      if (at === undefined && start === undefined) return;
      const box = event.target.getBoundingClientRect();
      const seconds = at ?? start + ((event.clientX - box.left) / box.width) * (stop - start);
      const pixel = at === undefined ? (stop - start) / box.width : 0;
      const detail = { seconds: Number(seconds), pixel, lead, view: figure.dataset.view, event };
      figure.dispatchEvent(new CustomEvent("pointed", { bubbles: true, detail }));
    });
    figure.dataset.drawn = "";
  }

  function start(figure) {
    nearing.unobserve(figure);
    if (figure.dataset.started === undefined) draw(figure);
    figure.dataset.started = "";
  }

  const nearing = new IntersectionObserver(
    (entries) => entries.filter((each) => each.isIntersecting).forEach((each) => start(each.target)),
    { rootMargin: "400px" },
  );

  function choose(button) {
    const chooser = button.closest(".chooser");
    for (const each of chooser.querySelectorAll("[data-show]")) each.ariaCurrent = each === button;
    const key = button.dataset.show;
    const template = chooser.querySelector(`template[data-key="${key}"]`);
    if (template) chooser.querySelector(".stage").replaceChildren(template.content.cloneNode(true));
    chooser.dispatchEvent(new CustomEvent("chosen", { bubbles: true, detail: button }));
  }

  function refresh() {
    for (const [figure, result] of drawn) {
      if (!figure.isConnected) drawn.delete(figure), result.finalize();
    }
    for (const chooser of document.querySelectorAll(".chooser:not([data-ready]):has(> template)")) {
      chooser.dataset.ready = "";
      choose(chooser.querySelector("[data-show]"));
    }
    document.querySelectorAll("figure:not([data-started])").forEach((each) => nearing.observe(each));
  }

  document.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-show]");
    if (!button) return;
    choose(button);
    const chooser = button.closest(".chooser");
    if (chooser.getBoundingClientRect().top < 0) chooser.scrollIntoView();
  });

  // A report holds only some beats, so a click on its timeline opens the nearest of them.
  document.addEventListener("pointed", ({ detail }) => {
    const beats = document.querySelector("#beats:has(> template)");
    if (!beats || detail.view !== "timeline") return;
    const apart = (button) => Math.abs(button.dataset.show - detail.seconds);
    choose([...beats.querySelectorAll("[data-show]")].sort((a, b) => apart(a) - apart(b))[0]);
    beats.scrollIntoView();
  });

  new MutationObserver((changes) => {
    if (changes.some(({ target }) => !target.closest("figure"))) refresh();
  }).observe(document.body, { childList: true, subtree: true });
  refresh();
}
