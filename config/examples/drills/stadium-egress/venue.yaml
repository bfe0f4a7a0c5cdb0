# A stand empties onto a yard. The way to the station is an underpass; a steward can open a gate to a footbridge.
id: stadium-egress
walkable: >-
  POLYGON ((0 0, 44 0, 44 4.2, 50 4.2, 50 5.8, 44 5.8, 44 12, 33 12, 33 18, 30.6 18, 30.6 12, 0 12, 0 0))
exits:
  - {id: underpass, area: [[49, 4.2], [50, 4.2], [50, 5.8], [49, 5.8]]}
  - {id: footbridge, area: [[30.6, 17], [33, 17], [33, 18], [30.6, 18]]}
attractions:
  - {id: stand, area: [[0, 2], [1.5, 2], [1.5, 10], [0, 10]], holds: 450}
zones:
  - {id: underpass, area: [[37, 0], [50, 0], [50, 12], [37, 12]]}
  - {id: footbridge, area: [[27, 7], [37, 7], [37, 18], [27, 18]]}
gates:
  - {id: bridge-gate, line: [[30.6, 12.5], [33, 12.5]], normal: closed, can_meter: false}
signs:
  - {id: yard, area: [[14, 0], [18, 0], [18, 12], [14, 12]], routes: [footbridge]}
cameras:                                        # nobody sees the yard from 8 to 12 m
  - {id: stand, covers: [[0, 0], [8, 0], [8, 12], [0, 12]]}
  - {id: yard, covers: [[12, 0], [50, 0], [50, 18], [12, 18]]}
forecast: {members: 4}
