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
  full: Lesen und ändern
  full_help: Sie kann die Website ändern, soweit Ihr WordPress-Konto das darf.
  read: Nur lesen
  read_help: Sie kann Inhalte ansehen, auch Entwürfe, aber nichts ändern.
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
  expired: Diese Anmeldung ist abgelaufen oder hat in einem anderen Browser begonnen. Beginnen Sie erneut in der App.
  left_behind: Falls Sie in WordPress zugestimmt haben, widerrufen Sie den neuen Eintrag unter Benutzer → Profil → Anwendungspasswörter.
  wrong_site: >-
    Die Zustimmung kam von einer anderen Website als der, mit der Sie sich verbinden, und wurde nicht verwendet.
    Widerrufen Sie auf jener Website den neuen Eintrag unter Benutzer → Profil → Anwendungspasswörter.
  credentials: >-
    WordPress hat Benutzername und Anwendungspasswort nicht angenommen. Stimmen beide, entfernt der Hoster
    womöglich den Authorization-Header; sagen Sie es dem Betreiber des Gateways.
  role: "Ihr Konto hat auf {site} die Rolle {roles}. Verbinden dürfen sich nur: {allowed}. Wenden Sie sich an die Administration der Website."
  blocked: Ihr Konto ist auf diesem Gateway gesperrt. Wenden Sie sich an den Betreiber.
  cannot_create: Die Website lässt das Gateway kein eigenes Passwort anlegen. Wählen Sie stattdessen „Weiter zu WordPress“.
  passwords_off: >-
    Anwendungspasswörter sind auf dieser Website abgeschaltet. Entfernen Sie in Wordfence unter Brute Force Protection
    den Haken bei „Disable WordPress application passwords“.
  other_address: Die Anmeldung der Website liegt unter einer Adresse, für die das Gateway nicht eingerichtet ist. Der Betreiber muss wordpress_url setzen.
  site_failed: Die Website war nicht erreichbar. Versuchen Sie es gleich noch einmal.
  rate_limited: Von Ihrer Adresse kamen zu viele Versuche. Warten Sie eine Minute und versuchen Sie es erneut.
  no_role: keine
outage:
  text: Diese Website ist im Moment nicht erreichbar. Bitte versuchen Sie es in einer Minute noch einmal.
connect:
  title: "Einen KI-Assistenten mit {site} verbinden"
  lead: Geben Sie Ihrem Assistenten diese Adresse und melden Sie sich dann mit Ihrem eigenen WordPress-Konto an.
  roles: "Diese WordPress-Rollen dürfen sich verbinden: {roles}."
  read_only: Assistenten können diese Website lesen, aber nicht ändern.
  end: Um eine Verbindung zu beenden, widerrufen Sie in WordPress unter Benutzer → Profil → Anwendungspasswörter ihren lit-gateway-Eintrag.
  claude: Öffnen Sie Einstellungen → Konnektoren, fügen Sie einen benutzerdefinierten Connector hinzu und tragen Sie die Adresse ein.
  chatgpt: Schalten Sie in den Einstellungen den Entwicklermodus ein, legen Sie einen Connector mit dieser Adresse an und wählen Sie OAuth.
  file: "Tragen Sie dies in {file} ein:"
  terminal: "Führen Sie aus:"
