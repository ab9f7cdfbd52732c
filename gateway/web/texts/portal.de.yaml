portal:
  sign_in: "Bei {site} anmelden"
  sign_in_lead: Hier geben Sie frei, was KI-Assistenten ändern wollen, sehen ihre Änderungen und beenden ihre Verbindungen.
  sign_in_change: Melden Sie sich mit Ihrem WordPress-Konto an, um diese Änderung zu sehen.
  sign_in_next: Als Nächstes melden Sie sich bei WordPress an und bestätigen. Damit geben Sie noch keine Änderung frei.
  refused: Das hat nicht geklappt
  time: "%d.%m.%Y, %H:%M %Z"
  tabs:
    waiting: Offen
    history: Verlauf
    report: Bericht
    connections: Meine Verbindungen
  list:
    waiting: Wartet auf Freigabe
    none_waiting: Nichts wartet auf Freigabe.
    none: Keine Änderung gefunden.
    words: Titel, Begründung oder Person
    state: Stand
    any: Alle
    search: Suchen
    newer: Neuere
    older: Ältere
  connections:
    lead: Diese Verbindungen können in Ihrem Namen an der Website arbeiten.
    none: In Ihrem Namen ist kein Assistent verbunden.
    browser: Dieses Portal, in einem anderen Browser
    suspended: Von WordPress abgewiesen
    since: "Seit {time}"
    end: Trennen
    add: Einen Assistenten verbinden
notice:
  title: "Eine Änderung an {site} wartet auf Freigabe"
  body: "Ein Assistent bittet darum: {url}"
