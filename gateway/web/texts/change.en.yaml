change:
  titles:
    proposed: A proposed change
    waiting: This change waits for approval
    applying: This change is being made
    applied: This change was made
    partial: This change was made in part
    unknown: The outcome of this change is not known
    failed: This change was not made
    rejected: This change was rejected
    expired: This change has expired
    undone: This change was undone
  leads:
    proposed: "Nothing has changed on the website. The assistant that proposed it can apply it until {time}."
    waiting: "Nothing has changed on the website yet. It can be approved until {time}."
    applying: Reload this page in a moment.
    applied: "It was saved on {time}."
    partial: Some of it was saved and some was not. The notes below say which.
    unknown: The website did not confirm it. The gateway keeps checking; look at the website before asking for it again.
    failed: The notes below say why.
    rejected: Nothing has changed on the website.
    expired: Nobody decided on it in time. Nothing has changed on the website.
    undone: This is what it had changed.
  states:
    proposed: Proposed
    waiting: Waiting
    applying: Being made
    sending: Being made
    applied: Done
    partial: Done in part
    unknown: Not confirmed
    failed: Failed
    rejected: Rejected
    expired: Expired
    undone: Undone
    skipped: Not made
  asked: Asked for by
  through: through
  reason: The assistant's own reason, which nobody has checked
  approved_by: Approved by
  rejected_by: Rejected by
  warnings: Notes
  undoes: It takes back an earlier change.
  undo_of: "Undo:"
  and_more: "and {count} more"
  stale: This can no longer be approved, because the website was edited in the meantime. Reject it and have it asked for again.
  run: This runs a function of the website. The gateway cannot show what it does beyond its input, and cannot undo it.
  forgotten: The old and new values are no longer kept.
  hidden: Your WordPress account may not read all of this item, so you can neither see nor approve all of it.
  new: new
  live: Open on the website
  before: Before
  after: After
  removed: Removed
  added: Added
  unseen: Not visible in the words
  markup: Markup
  published: "Visitors get to see this too:"
  comment: Comment for the assistant (optional)
  approve: Approve
  reject: Reject
  not_yours: "Only these roles can decide on it: {roles}."
  undo: Undo
  undo_help: Undo puts back the earlier values, and moves what was created to the trash.
  sorts:
    link: Link
    image: Picture
    script: Script
    embed: Embedded content
    form: Form
    style: Styling
    shortcode: Shortcode
    hidden: Hidden text
    invisible: Invisible character
