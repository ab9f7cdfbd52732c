staff:
  consent_title: "{client} mit allen Ihren Websites verbinden?"
  consent_lead: "{client} möchte in Ihrem Namen an allen Websites arbeiten, die Sie betreuen."
  sign_in_title: Anmeldung für das Team
  sign_in_lead: Melden Sie sich an, um Ihre Websites zu sehen und über wartende Änderungen zu entscheiden.
  next_site: "Als Nächstes bittet {site} Sie, sich anzumelden und zu bestätigen."
  to_provider: "Weiter zu {provider}"
  level_help:
    full: So viel, wie Sie selbst auf jeder Website dürfen. Wo Ihre Änderungen eine Freigabe brauchen, warten sie weiterhin.
    review: Jede Änderung, auch an Entwürfen, wartet auf die Freigabe durch eine Person.
    drafts: Nur Entwürfe. Nichts, was Besucher sehen, ändert sich.
    read: Sie kann Inhalte und Entwürfe ansehen, aber nichts ändern.
  name: Team
  tabs:
    sites: Meine Websites
    waiting: Wartend
    history: Verlauf
    connections: Meine Verbindungen
  sites:
    connector: "Ein Connector erreicht sie alle:"
    words: Name, Adresse oder Schlagwort
    none: Keine Website gefunden.
    made: "Als {login} ({role})"
    own: "Mit Ihrem eigenen Konto {login} ({role})"
    at_first_use: "Ihr Konto ({role}) entsteht bei der ersten Nutzung"
    no_account: Noch kein Konto
    connect: Eigenes Konto verbinden
    enrol: Einbinden
    before: Zurück
    after: Weiter
  health:
    as_of: "Zustand vom {time}"
    healthy: In Ordnung
    limited: Eingeschränkt
    failing: Gestört
    unchecked: Nicht geprüft
    disabled: Abgeschaltet
  connect:
    title: "Ihr Konto auf {site} verbinden"
    lead: Melden Sie sich dort mit Ihrem eigenen WordPress-Konto an. Ihre Assistenten arbeiten dann mit diesem Konto. Das Gateway ändert dessen Rolle nie.
    done: Ihr Konto ist verbunden. Bitten Sie Ihren Assistenten, es erneut zu versuchen.
  enrol:
    title: "{site} einbinden"
    lead: >-
      Melden Sie sich mit einem Administratorkonto dieser Website an, am besten mit einem, das keiner einzelnen Person gehört. Das Gateway
      behält ein Passwort dieses Kontos und nutzt es nur, um die Konten des Teams zu pflegen und Versionen zu lesen.
    done: Die Website ist eingebunden.
  connections: Diese können in Ihrem Namen an allen Ihren Websites arbeiten.
  browser: Diese Seiten, in einem anderen Browser
  not_yours: Über diese Änderung entscheiden nicht Sie.
