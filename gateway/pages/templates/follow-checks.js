// While sites are being checked, their results appear without a reload, which would wipe the search.
while (document.querySelector("[data-checking]")) {
  await new Promise((wake) => setTimeout(wake, 3000));
  if (document.hidden) continue;
  const reply = await fetch(location.origin + location.pathname + location.search).catch(() => null);
  if (!reply?.ok) break;
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const links = (root) => [...root.querySelectorAll("a, button")];
    const focused = links(part).find((each) => each === document.activeElement);
    const newer = fresh.getElementById(part.id);
    if (newer.isEqualNode(part)) continue;
    part.replaceWith(newer);
    // Whoever uses the keyboard keeps their place.
    const place = (each) => each.getAttribute("href");
    if (focused) links(newer).find((each) => place(each) === place(focused))?.focus({ preventScroll: true });
  }
}
