models:
  - name: resolution_advice
    description: One row per clearance of each option last offered for a forecast hotspot.
    data_tests:
      - grain:
          arguments: {columns: [issued_at, hotspot_number, option_rank, callsign, issue_at, phrase]}
    columns:
      - {name: run_id, description: '{{ doc("run_id") }}'}
      - {name: issued_at, description: The time of the forecast (UTC).}
      - {name: hotspot_number, description: The hotspot's number in that forecast.}
      - {name: option_rank, description: The option's rank. The first is recommended.}
      - {name: callsign, description: The flight that is cleared.}
      - {name: issue_at, description: When to issue the clearance (UTC).}
      - {name: phrase, description: The clearance in ICAO phraseology.}
      - {name: release_at, description: When the flight resumes its planned level or speed (UTC).}
      - {name: release_phrase, description: The phraseology for that release. Null if there is no release.}
      - {name: sector_id, description: The open sector that contains the hotspot for longest.}
      - {name: starts_at, description: When the hotspot would start (UTC).}
      - name: works_share
        description: The share of the ensemble in which the option works and adds no MTCA.
