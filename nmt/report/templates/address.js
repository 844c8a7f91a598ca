// The address holds the whole view, as #section?key=value&…. A fragment, unlike a query, never reaches a server.
function readAddress() {
  const [, section, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  return { section, view: Object.fromEntries(new URLSearchParams(query)) };
}

// Each change is a step for Back, but a run of typing is one. An empty value leaves the address.
function writeAddress(section, changes = {}, typing = false) {
  const query = String(new URLSearchParams(Object.entries({ ...readAddress().view, ...changes }).filter(([, value]) => value)));
  history[typing && history.state?.typing ? "replaceState" : "pushState"]({ typing }, "", `#${section}${query && "?"}${query}`);
}

function goTo(section) {
  const target = document.querySelector(`section[id="${CSS.escape(section)}"]`);
  target?.scrollIntoView();
  target?.focus({ preventScroll: true });
}

// The browser knows how far a visited step was scrolled. A new one, which has no state yet, opens at its section.
function followAddress(draw) {
  function arrive() {
    draw();
    if (!history.state) goTo(readAddress().section);
    history.replaceState({ typing: false }, "");
  }
  addEventListener("popstate", arrive);
  for (const link of document.querySelectorAll('a[href^="#"]')) {
    link.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      writeAddress(link.hash.slice(1));
      goTo(link.hash.slice(1));
    });
  }
  arrive();
}
