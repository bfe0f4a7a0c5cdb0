# Fans cross a field to the pit before the stage. A sign can send them to the relay screen, and the pit has a gate.
id: festival-stage
walkable: >-
  POLYGON ((0 0, 50 0, 50 8, 39 8, 39 8.5, 50 8.5, 50 24, 24 24, 24 12, 0 12, 0 0))
exits:
  - {id: campsite, area: [[0, 0], [1, 0], [1, 12], [0, 12]]}
attractions:
  - {id: barrier, area: [[47, 0], [50, 0], [50, 8], [47, 8]]}
  - {id: screen, area: [[27, 14], [50, 14], [50, 24], [27, 24]]}
entrances:
  - {id: field, area: [[2, 1], [3.5, 1], [3.5, 11], [2, 11]]}
zones:
  - {id: pit, area: [[40, 0], [50, 0], [50, 8], [40, 8]], kind: standing}
  - {id: lawn, area: [[24, 0], [40, 0], [40, 8.5], [50, 8.5], [50, 24], [24, 24]], kind: standing}
gates:
  - {id: pit-gate, line: [[39.5, 0], [39.5, 8]], max_rate: 4, escape_route: false, automatic: true}
signs:
  - {id: field, area: [[18, 0], [22, 0], [22, 12], [18, 12]], routes: [barrier, screen]}
cameras:                                        # nobody sees the field from 11 to 15 m
  - {id: field, covers: [[0, 0], [11, 0], [11, 12], [0, 12]]}
  - {id: stage, covers: [[15, 0], [50, 0], [50, 24], [15, 24]]}
forecast: {members: 4}
