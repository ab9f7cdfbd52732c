portal:
  tabs:
    history: Verlauf
    report: Bericht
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
staff:
  not_yours: Über diese Änderung entscheiden nicht Sie.
notice:
  title: Eine Änderung an {site} wartet auf Freigabe
  body: 'Ein Assistent bittet darum: {url}'
causes:
  dns: Der Name der Website lässt sich nicht auflösen.
  tls: Die verschlüsselte Verbindung zur Website kam nicht zustande.
  unreachable: Die Website nimmt keine Verbindungen an.
  timeout: Die Website hat nicht rechtzeitig geantwortet.
  reset: Die Website hat die Verbindung vor ihrer Antwort getrennt.
  malformed: Die Antwort der Website ist beschädigt.
  busy: Zu viele Anfragen warten auf diese Website.
  paused: Die Website fällt immer wieder aus. Anfragen an sie ruhen kurz.
  retired: Die Website wurde vom Gateway genommen.
  redirect: Die Website leitet auf eine andere Adresse um.
  firewall: Eine Firewall vor der Website hat die Anfrage abgewiesen.
  http_authentication: Die Website liegt hinter einer HTTP-Anmeldung, die Anwendungspasswörter abweist.
  application_passwords_off: Anwendungspasswörter sind auf dieser Website abgeschaltet.
  maintenance: Die Website wird gerade gewartet.
  php_error: Der PHP-Code der Website ist mit einem Fehler abgebrochen.
  database: WordPress erreicht seine Datenbank nicht.
  aborted: WordPress hat die Anfrage abgebrochen.
  server_error: Der Server der Website meldet einen Fehler.
  empty_reply: Die Antwort der Website war leer.
  not_wordpress: Die Antwort kam nicht von der REST-Schnittstelle von WordPress.
  bad_reply: Die Antwort der Website ist ungültig.
  too_large: Die Antwort der Website ist zu groß.
  cached_identity: Ein Cache hat anstelle von WordPress gesagt, wer angemeldet ist.
  users_route_blocked: Die Website lässt Benutzer ihr eigenes Konto nicht über REST lesen.
  adapter_missing: Der Website fehlt das Plugin mcp-adapter.
  session_lost: Die Website behält die Sitzung des Gateways nicht.
