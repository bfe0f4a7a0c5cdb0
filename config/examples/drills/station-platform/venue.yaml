# A ticket hall, a gate line, and a passage to a narrow platform, from which people board more slowly than they come.
id: station-platform
walkable: >-
  POLYGON ((0 0, 20 0, 20 4, 22 4, 22 6, 62 6, 62 10, 57.4 10, 57.4 12, 56 12, 56 10, 22 10, 22 12, 20 12, 20 16, 0 16, 0 0))
exits:
  - {id: train, area: [[56, 11], [57.4, 11], [57.4, 12], [56, 12]]}
entrances:
  - {id: street, area: [[0, 2], [1.5, 2], [1.5, 14], [0, 14]]}
zones:
  - {id: ticket hall, area: [[0, 0], [22, 0], [22, 16], [0, 16]], kind: standing}
  - {id: platform, area: [[42, 6], [62, 6], [62, 12], [42, 12]]}
gates:
  - {id: gate-line, line: [[20.5, 4], [20.5, 12]], inside: [25, 8], passes: in, max_rate: 4, escape_route: false, automatic: true}
cameras:                                        # nobody sees the passage from 28 to 36 m
  - {id: hall, covers: [[0, 0], [28, 0], [28, 16], [0, 16]]}
  - {id: platform, covers: [[36, 0], [62, 0], [62, 16], [36, 16]]}
forecast: {members: 4}
