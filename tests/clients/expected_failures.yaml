# Scenarios (or scenario:check) that fail, under the optional feature that the gateway does not offer.
"2025-11-25":
  logging: [logging-set-level, tools-call-with-logging]
  completions: [completion-complete]
  resources.subscribe: [resources-subscribe, resources-unsubscribe]
  progress notifications: [tools-call-with-progress]
  requests to the client (sampling, elicitation):
    - tools-call-sampling
    - tools-call-elicitation
    - elicitation-sep1034-defaults
    - elicitation-sep1330-enums
"2026-07-28":
  completions: [completion-complete]
  progress notifications: [tools-call-with-progress]
  requests to the client (sampling, elicitation, roots):
    - server-stateless:sep-2575-server-rejects-undeclared-capability
    - server-stateless:sep-2575-missing-capability-http-400
    - input-required-result-basic-elicitation
    - input-required-result-basic-sampling
    - input-required-result-basic-list-roots
    - input-required-result-request-state
    - input-required-result-multiple-input-requests
    - input-required-result-multi-round
    - input-required-result-non-tool-request
    - input-required-result-result-type
    - input-required-result-tampered-state
    - input-required-result-capability-check
