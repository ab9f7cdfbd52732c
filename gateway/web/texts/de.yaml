frame:
  skip: Zum Inhalt
  sign_out: Abmelden
consent:
  title: "{client} mit {site} verbinden?"
  lead: "{client} möchte in Ihrem Namen an dieser Website arbeiten."
  site: Website
  app: App
  verified: Geprüft
  unverified: Nicht geprüft
  returns: Danach geht es zurück zu
  unverified_warning: >-
    Jeder kann einer App diesen Namen geben. Fahren Sie nur fort, wenn Sie diese Verbindung eben selbst
    gestartet haben und die Adresse oben kennen.
  loopback_warning: Diese Adresse ist ein Programm auf diesem Computer. Fahren Sie nur fort, wenn Sie es eben gestartet haben.
  access: Was darf die App?
  full_help: Sie ändert die Website sofort, soweit Ihr WordPress-Konto das darf.
  review_help: Sie kann Entwürfe schreiben. Was Besucher sehen würden, wartet, bis ein Mensch es freigibt.
  drafts_help: Sie kann Entwürfe schreiben und bearbeiten. Für Besucher ändert sich nichts.
  read_help: Sie kann Inhalte ansehen, auch Entwürfe, aber nichts ändern.
  narrower: "Mit der Rolle {role} gilt höchstens: {level}."
  earlier: "{client} ist bereits als {login} verbunden ({level}). Diese Verbindung bleibt, wenn Sie sie nicht beenden."
  end_earlier: Meine früheren Verbindungen dieser App beenden
  portal: Änderungen ansehen und freigeben, Verbindungen beenden
  paste_sign_in: Mit diesem Passwort anmelden
  site_read_only: Diese Website ist nur lesend angebunden. Die App kann Inhalte ansehen, aber nichts ändern.
  next: Als Nächstes melden Sie sich bei WordPress an und bestätigen. Die App sieht Ihr Passwort nie.
  approve: Weiter zu WordPress
  deny: Abbrechen
  paste: WordPress zeigt einen Fehler, oder die Anmeldeseite ist versteckt?
  paste_help: >-
    Öffnen Sie in WordPress Benutzer → Profil → Anwendungspasswörter, legen Sie eines an und fügen Sie es hier ein.
    Es dient einmal dazu, ein Passwort für diese Verbindung anzulegen, und wird nicht gespeichert.
    Geben Sie nicht Ihr normales Passwort ein.
  login: WordPress-Benutzername
  password: Anwendungspasswort
  paste_approve: Mit diesem Passwort verbinden
choose:
  title: Welche Website?
  lead: "{client} hat nicht angegeben, um welche Website es geht."
  label: Adresse der Website
  submit: Weiter
problem:
  title: Nicht verbunden
  back: "Zurück zu {client}"
  bad_request: Die App hat eine Anfrage gesendet, die das Gateway nicht annehmen kann. Verbinden Sie sich erneut aus der App.
  unknown_client: Das Gateway kennt diese App nicht. Entfernen Sie den Connector in der App und fügen Sie ihn neu hinzu.
  client_document: Die Beschreibung der App ließ sich nicht laden. Das Gateway kann daher nicht sagen, wer anfragt.
  unverified_client: Dieses Gateway lässt nur geprüfte Apps zu. Bitten Sie den Betreiber, Ihre App einzutragen.
  unknown_site: Unter dieser Adresse bedient das Gateway keine Website.
  expired: Diese Anmeldung ist abgelaufen oder hat in einem anderen Browser begonnen. Bitte beginnen Sie von vorn.
  title_connected: Bereits verbunden
  again: Neu beginnen
  connected: Diese Anmeldung ist bereits gelungen. Sie können den Tab schließen.
  declined: Sie haben diese Anmeldung zuvor abgelehnt. Beginnen Sie zum Verbinden noch einmal von vorn.
  unfinished: Diese Anmeldung wurde schon benutzt, hat aber bisher zu keiner Verbindung geführt. Zeigt die App keine an, beginnen Sie neu.
  paste_incomplete: Geben Sie Ihren WordPress-Benutzernamen und ein Anwendungspasswort ein.
  store_failed: Das Gateway kann im Moment nichts speichern. Versuchen Sie es in einer Minute erneut.
  reload_later: Von Ihrer Adresse kamen zu viele Versuche. Laden Sie diese Seite in einer Minute neu, um fortzufahren.
  wrong_site: >-
    Die Zustimmung kam von einer anderen Website als der, mit der Sie sich verbinden, und wurde nicht verwendet.
    Widerrufen Sie auf jener Website den neuen Eintrag unter Benutzer → Profil → Anwendungspasswörter.
  credentials: >-
    WordPress hat Benutzername und Anwendungspasswort nicht angenommen. Stimmen beide, entfernt der Hoster
    womöglich den Authorization-Header; sagen Sie es dem Betreiber des Gateways.
  role: "Ihr Konto hat auf {site} die Rolle {roles}. Verbinden dürfen sich nur: {allowed}. Wenden Sie sich an die Administration der Website."
  blocked: Ihr Konto ist auf diesem Gateway gesperrt. Wenden Sie sich an den Betreiber.
  cannot_create: Die Website lässt das Gateway kein eigenes Passwort anlegen, vielleicht wegen einer Firewall oder eines Sicherheits-Plugins. Wenden Sie sich an den Betreiber.
  passwords_off: Anwendungspasswörter sind auf dieser Website abgeschaltet. {advice}
  other_address: Die Anmeldung der Website liegt unter einer Adresse, für die das Gateway nicht eingerichtet ist. Der Betreiber muss wordpress_url setzen.
  site_failed: Die Website war nicht erreichbar. Versuchen Sie es gleich noch einmal.
  rate_limited: Von Ihrer Adresse kamen zu viele Versuche. Warten Sie eine Minute und versuchen Sie es erneut.
  form_expired: Dieses Formular ist abgelaufen. Bitte versuchen Sie es erneut.
  bad_form: Das Gateway kann dieses Formular nicht annehmen. Gehen Sie zurück, laden Sie die Seite neu und versuchen Sie es erneut.
  foreign_form: Dieses Formular ist veraltet oder stammt von einer anderen Seite. Es ist nichts geschehen. Öffnen Sie die Seite erneut.
  signed_out: Sie sind nicht angemeldet. Es ist nichts geschehen.
  role_lost: Ihr Konto hat keine Rolle mehr, die dieses Portal nutzen darf.
  password_stays: >-
    Die Verbindung ist beendet, aber ihr Passwort steht noch in WordPress. Das Gateway versucht weiter, es zu löschen.
    Sie können „{name}“ selbst widerrufen, unter Benutzer → Profil → Anwendungspasswörter.
  no_change: Diese Website hat keine solche Änderung, oder Ihr Konto darf sie nicht sehen.
  not_allowed: Ihr Konto darf das nicht.
  conflict: Inzwischen hat sich etwas geändert. Es ist daher nichts geschehen.
  busy: Gerade wird eine andere Änderung gespeichert. Es ist daher nichts geschehen. Bitte gleich noch einmal versuchen.
  not_possible: Das ist nicht möglich.
  outcome_unknown: Die Website hat das nicht bestätigt. Sehen Sie im Verlauf nach, bevor Sie es erneut versuchen.
  staff_account: Das Gateway hat dieses Konto für ein Teammitglied angelegt. Es funktioniert nur über den Team-Connector.
  staff_off: Das Team kann sich zurzeit nicht anmelden, weil die Anmelde-Website abgeschaltet ist. Wenden Sie sich an den Betreiber des Gateways.
  staff_not_member: Sie gehören nicht zum Team dieses Gateways. Wo die E-Mail-Adresse zählt, muss Ihre bestätigt sein.
  staff_removed: Sie wurden aus dem Team dieses Gateways entfernt.
  staff_other_person: Dieser Name gehört zu einem anderen Konto, das sich früher damit angemeldet hat. Wenden Sie sich an den Betreiber des Gateways.
  staff_token: Die Antwort des Anmeldedienstes gilt nicht für dieses Gateway. Niemand wurde angemeldet.
  staff_provider: Der Anmeldedienst hat Sie nicht angemeldet.
  staff_provider_failed: Der Anmeldedienst war nicht erreichbar. Versuchen Sie es gleich noch einmal.
  staff_claim: Dieses Konto gehört nicht zur Agentur. Ihm fehlt ein verlangter Claim.
  staff_groups: Sie sind in zu vielen Gruppen, als dass der Anmeldedienst sie nennen könnte. Dessen Administration kann stattdessen App-Rollen senden.
  staff_not_administrator: Nur die Administration der Website kann sie einbinden.
  staff_session: Die Team-Sitzung, in der dies begann, ist beendet. Melden Sie sich an und beginnen Sie neu.
  staff_not_found: Diese Seite gibt es nicht, oder sie ist nicht für Sie bestimmt.
  no_role: keine
levels:
  full: Lesen und ändern
  review: Ändern nach Freigabe
  drafts: Nur Entwürfe
  read: Nur lesen
password:
  deleted: Das Passwort, das WordPress eben für diese Anmeldung angelegt hat, wurde wieder gelöscht.
  queued: >-
    Das Gateway löscht das Passwort, das WordPress für diese Anmeldung angelegt hat, sobald es kann. Sie können es
    auch selbst widerrufen, unter Benutzer → Profil → Anwendungspasswörter.
  left: Falls Sie in WordPress zugestimmt haben, widerrufen Sie den neuen Eintrag unter Benutzer → Profil → Anwendungspasswörter.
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
message:
  home:
    title: lit-gateway
    text: >-
      Dieses Gateway verbindet KI-Assistenten mit WordPress-Websites. Jede Website hat hier eine eigene Seite.
      Fragen Sie den Betreiber nach ihrer Adresse.
  not_found:
    title: Seite nicht gefunden
    text: Unter dieser Adresse gibt es nichts. Prüfen Sie den Link, oder fragen Sie die Person, von der er stammt.
  unavailable:
    title: Nicht verfügbar
    text: Das Gateway erreicht seine Datenbank im Moment nicht. Laden Sie diese Seite in einer Minute neu.
  failed:
    title: Etwas ist schiefgegangen
    text: Im Gateway ist ein Fehler aufgetreten. Versuchen Sie es erneut, und sagen Sie es dem Betreiber, wenn er bleibt.
outage:
  text: Diese Website ist im Moment nicht erreichbar. Bitte versuchen Sie es in einer Minute noch einmal.
connect:
  title: "Einen KI-Assistenten mit {site} verbinden"
  lead: Geben Sie Ihrem Assistenten diese Adresse und melden Sie sich dann mit Ihrem eigenen WordPress-Konto an.
  roles: "Diese WordPress-Rollen dürfen sich verbinden: {roles}."
  read_only: Assistenten können diese Website lesen, aber nicht ändern.
  afterwards: Danach
  claude: Öffnen Sie Einstellungen → Konnektoren, fügen Sie einen benutzerdefinierten Connector hinzu und tragen Sie die Adresse ein.
  chatgpt: Schalten Sie in den Einstellungen den Entwicklermodus ein, legen Sie einen Connector mit dieser Adresse an und wählen Sie OAuth.
  file: "Tragen Sie dies in {file} ein:"
  terminal: "Führen Sie aus:"
