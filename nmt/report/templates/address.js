// Keeps the reader's choices in the page's address, as #section?key=value&…, so that Back, reloading and a shared link
// all restore the view. They stand in the fragment, which unlike a query is never sent to a server.

// A link with choices of its own, such as one to certain lines, ends these choices of the reader's.
const NO_FILTERS = { first: "", second: "", only: "", search: "", lines: "", shown: "" };

// Returns the section that an address names, and the reader's choices by control.
function readAddress(address = location.hash) {
  const [, section, query] = address.match(/^#?([^?]*)\??(.*)$/);
  return { section, view: Object.fromEntries(new URLSearchParams(query)) };
}

// Adds changed choices to the address, and removes those that are empty.
// Each change is one step for the Back button, but a run of keystrokes in the search box is a single step.
function writeAddress(section, changes = {}, typing = false) {
  const choices = Object.entries({ ...readAddress().view, ...changes }).filter(([, value]) => value);
  const address = choices.length ? `#${section}?${new URLSearchParams(choices)}` : `#${section}`;
  if (typing && history.state?.typing) history.replaceState({ typing }, "", address);
  else history.pushState({ typing }, "", address);
}

function goToSection(section) {
  const target = document.querySelector(`section[id="${CSS.escape(section)}"]`);
  target?.scrollIntoView();
  target?.focus({ preventScroll: true });
}

// Calls `draw` now and whenever the address changes, and makes the links within the page keep the reader's choices.
function followAddress(draw) {
  function arrive() {
    draw();
    // The browser restores the scroll position of a visited step. A new step has no state yet, and opens at its section.
    if (!history.state) goToSection(readAddress().section);
    history.replaceState({ typing: false }, "");
  }
  addEventListener("popstate", arrive);
  for (const link of document.querySelectorAll('a[href^="#"]')) {
    link.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return; // these open a new tab or window
      event.preventDefault();
      const { section, view } = readAddress(link.hash);
      writeAddress(section, Object.keys(view).length ? { ...NO_FILTERS, ...view } : {});
      draw();
      goToSection(section);
    });
  }
  arrive();
}
