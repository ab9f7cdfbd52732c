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
