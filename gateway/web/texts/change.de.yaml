change:
  titles:
    proposed: Eine vorgeschlagene Änderung
    waiting: Diese Änderung wartet auf Freigabe
    applying: Diese Änderung läuft
    applied: Diese Änderung ist erledigt
    partial: Diese Änderung ist teilweise erledigt
    unknown: Der Ausgang dieser Änderung ist unbekannt
    failed: Diese Änderung wurde nicht ausgeführt
    rejected: Diese Änderung wurde abgelehnt
    expired: Diese Änderung ist verfallen
    undone: Diese Änderung wurde zurückgenommen
  leads:
    proposed: "An der Website hat sich nichts geändert. Der Assistent kann den Vorschlag bis {time} ausführen."
    waiting: "An der Website hat sich noch nichts geändert. Die Freigabe ist bis {time} möglich."
    applying: Laden Sie diese Seite gleich noch einmal.
    applied: "Gespeichert am {time}."
    partial: Ein Teil wurde gespeichert, ein anderer nicht. Die Hinweise unten nennen ihn.
    unknown: Die Website hat sie nicht bestätigt. Das Gateway prüft weiter; sehen Sie auf der Website nach, bevor Sie erneut darum bitten.
    failed: Die Hinweise unten nennen den Grund.
    rejected: An der Website hat sich nichts geändert.
    expired: Niemand hat rechtzeitig entschieden. An der Website hat sich nichts geändert.
    undone: Das hatte sie geändert.
  states:
    proposed: Vorgeschlagen
    waiting: Offen
    applying: Läuft
    sending: Läuft
    applied: Erledigt
    partial: Teilweise erledigt
    unknown: Unbestätigt
    failed: Gescheitert
    rejected: Abgelehnt
    expired: Verfallen
    undone: Zurückgenommen
    skipped: Nicht ausgeführt
  asked: Angefragt von
  through: über
  reason: Begründung des Assistenten, von niemandem geprüft
  approved_by: Freigegeben von
  rejected_by: Abgelehnt von
  warnings: Hinweise (auf Englisch)
  undoes: Sie nimmt eine frühere Änderung zurück.
  undo_of: "Rücknahme:"
  and_more: "und {count} weitere"
  stale: Die Freigabe ist nicht mehr möglich, weil die Website inzwischen bearbeitet wurde. Lehnen Sie ab und lassen Sie neu anfragen.
  run: Dies führt eine Funktion der Website aus. Das Gateway kann nur ihre Eingabe zeigen und sie nicht zurücknehmen.
  forgotten: Die alten und neuen Werte werden nicht mehr aufbewahrt.
  hidden: Ihr WordPress-Konto darf diesen Eintrag nicht vollständig lesen. Sie können ihn daher weder ganz sehen noch freigeben.
  new: neu
  live: Auf der Website öffnen
  before: Vorher
  after: Nachher
  removed: Entfernt
  added: Hinzugefügt
  unseen: Im Text nicht zu sehen
  markup: Quelltext
  published: "Auch das bekommen Besucher zu sehen:"
  comment: Kommentar für den Assistenten (freiwillig)
  approve: Freigeben
  reject: Ablehnen
  not_yours: "Entscheiden können nur diese Rollen: {roles}."
  undo: Zurücknehmen
  undo_help: Die früheren Werte werden wiederhergestellt, und neu Angelegtes kommt in den Papierkorb.
  sorts:
    link: Link
    image: Bild
    script: Skript
    embed: Eingebetteter Inhalt
    form: Formular
    style: Gestaltung
    shortcode: Shortcode
    hidden: Versteckter Text
    invisible: Unsichtbares Zeichen
