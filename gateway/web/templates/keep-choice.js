// With the level in the address, a reload keeps it.
addEventListener("change", ({ target }) => {
  if (target.name !== "access") return;
  const address = new URL(location);
  address.searchParams.set("access", target.value);
  history.replaceState(null, "", address);
});
