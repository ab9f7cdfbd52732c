report:
  title: "Changes to {site} in {month} {year}"
  months: [January, February, March, April, May, June, July, August, September, October, November, December]
  day: "{day} {month}"
  summary: "{changes} to {items}, by {people}."
  changes: ["{count} change", "{count} changes"]
  things: ["{count} item", "{count} items"]
  people: ["{count} person", "{count} people"]
  none: No changes were made in this month.
  approved_by: "approved by {login}"
  markup_only: Only the layout or formatting changed.
  scope: "This lists the changes made through connected AI assistants, not those made directly in WordPress. Time zone: {zone}."
  caveats:
    running: The month is not over yet.
    forgotten: Records of this month may be older than they are kept for, so changes may be missing.
    no_values: For some changes the old and new wording is no longer kept.
    long: As the report is long, the later changes are named without their wording.
    own: It lists only your own changes.
  columns:
    time: Time
    title: Title
    type: Type
    link: Link
    state: State
    user: Person
    client: Assistant
    approved_by: Approved by
    reason: Reason
    what: What changed
    change: Change
  lead: What was changed in one month, to read, print or pass on.
  month: Month
  show: Show
  save_html: Save as a file
  save_csv: Save as a table (CSV)
