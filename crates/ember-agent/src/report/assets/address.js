// All of the page's state is in the address, after `#`. So a reload, the back button and a copied link all work.

const address = {
  get: (name) => new URLSearchParams(location.hash.slice(1)).get(name) ?? "",

  // The address of another page, with nothing carried over.
  of(parts) {
    const given = Object.entries(parts).filter(([, value]) => value || value === 0);
    return `#${new URLSearchParams(given)}`;
  },

  // This address with some parts changed. An empty value takes its part out.
  with: (changes) => address.of({ ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))), ...changes }),

  // For a step that the back button should undo.
  go(changes) {
    history.pushState(null, "", address.with(changes));
    dispatchEvent(new PopStateEvent("popstate"));
  },

  // For one that it should not, such as a letter typed.
  note: (changes) => history.replaceState(history.state, "", address.with(changes)),

  amend(changes) {
    address.note(changes);
    dispatchEvent(new PopStateEvent("popstate"));
  },
};

// A link within the page, which moves the focus to the element `id`.
function jump(id, changes, text) {
  const click = (event) => {
    event.preventDefault();
    address.go(changes);
    document.getElementById(id)?.focus();
  };
  return html("a", { href: address.with(changes), click }, text);
}
