// With the choice in the address, a reload keeps it.
addEventListener("change", ({ target }) => {
  if (!["access", "end_earlier"].includes(target.name)) return;
  const fields = new FormData(target.form);
  const address = new URL(target.form.action);
  address.searchParams.set("access", fields.get("access"));
  address.searchParams.delete("end_earlier");
  if (fields.has("end_earlier")) address.searchParams.set("end_earlier", "1");
  history.replaceState(null, "", location.pathname + address.search);
});
