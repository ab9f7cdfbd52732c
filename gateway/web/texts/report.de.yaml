report:
  title: "Änderungen an {site} im {month} {year}"
  months: [Januar, Februar, März, April, Mai, Juni, Juli, August, September, Oktober, November, Dezember]
  day: "{day}. {month}"
  summary: "{changes} an {items}, von {people}."
  changes: ["{count} Änderung", "{count} Änderungen"]
  things: ["{count} Inhalt", "{count} Inhalten"]
  people: ["{count} Person", "{count} Personen"]
  none: In diesem Monat wurde nichts geändert.
  approved_by: "freigegeben von {login}"
  markup_only: Nur Layout oder Formatierung wurden geändert.
  scope: "Aufgeführt sind die Änderungen über verbundene KI-Assistenten, nicht die direkt in WordPress. Zeitzone: {zone}."
  caveats:
    running: Der Monat ist noch nicht zu Ende.
    forgotten: Für diesen Monat kann die Aufbewahrungsfrist abgelaufen sein, daher können Änderungen fehlen.
    no_values: Bei einigen Änderungen wird der alte und neue Wortlaut nicht mehr aufbewahrt.
    long: Weil der Bericht lang ist, stehen die späteren Änderungen ohne ihren Wortlaut darin.
    own: Er enthält nur Ihre eigenen Änderungen.
  columns:
    time: Zeit
    title: Titel
    type: Art
    link: Link
    state: Stand
    user: Person
    client: Assistent
    approved_by: Freigegeben von
    reason: Grund
    what: Was sich geändert hat
    change: Änderung
  lead: Was in einem Monat geändert wurde, zum Lesen, Drucken oder Weitergeben.
  month: Monat
  show: Anzeigen
  save_html: Als Datei speichern
  save_csv: Als Tabelle speichern (CSV)
