// Shows a long list a page at a time. The page's number is the part `name` of the address.

function paged(name, items, size, drawItem) {
  if (!items.length) return html("p", {}, quiet("Nothing to show."));
  const last = Math.ceil(items.length / size);
  const page = Math.min(Math.max(Number.parseInt(address.get(name), 10) || 1, 1), last);
  const start = (page - 1) * size;
  const shown = items.slice(start, start + size);
  const link = (text, target) => {
    const leadsOn = target !== page && target >= 1 && target <= last;
    return html("a", { id: `${name}-${text}`, href: leadsOn ? address.with({ [name]: target }) : undefined }, text);
  };
  const controls = html("div", { class: "controls pager" },
    quiet(`${start + 1}–${start + shown.length} of ${items.length}`),
    link("First", 1), link("Previous", page - 1), link("Next", page + 1), link("Last", last));
  return [shown.map(drawItem), last > 1 && controls];
}
