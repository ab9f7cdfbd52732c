portal:
  tabs:
    history: History
    report: Report
  list:
    waiting: Waiting for approval
    none_waiting: Nothing waits for approval.
    none: No change was found.
    words: Title, reason or person
    state: State
    any: Any
    search: Search
    newer: Newer
    older: Older
staff:
  not_yours: This change is not yours to decide.
notice:
  title: A change to {site} waits for approval
  body: 'An assistant asks for it: {url}'
causes: {}
