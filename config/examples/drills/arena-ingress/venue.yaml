# A forecourt, a line of turnstiles, and a concourse that ends at two narrow doors into the bowl.
id: arena-ingress
walkable: >-
  POLYGON ((0 0, 20 0, 20 4, 22 4, 54 4, 54 7.3, 58 7.3, 58 8.7, 54 8.7, 54 12, 44.6 12, 44.6 16, 43.4 16, 43.4 12,
  22 12, 20 12, 20 16, 0 16, 0 0))
exits:
  - {id: floor-door, area: [[57, 7.3], [58, 7.3], [58, 8.7], [57, 8.7]]}
  - {id: side-door, area: [[43.4, 15], [44.6, 15], [44.6, 16], [43.4, 16]]}
entrances:
  - {id: station, area: [[0, 2], [1.5, 2], [1.5, 14], [0, 14]]}
zones:
  - {id: forecourt, area: [[0, 0], [23, 0], [23, 16], [0, 16]], kind: standing}
  - {id: floor door, area: [[49, 4], [58, 4], [58, 12], [49, 12]]}
  - {id: side door, area: [[39, 8], [49, 8], [49, 16], [39, 16]]}
gates:
  - {id: turnstiles, line: [[21, 4], [21, 12]], inside: [25, 8], passes: in, max_rate: 4.5, escape_route: false, automatic: true}
signs:
  - {id: concourse, area: [[30, 4], [34, 4], [34, 12], [30, 12]], routes: [side-door]}
cameras:                                        # nobody sees the concourse from 25 to 28 m
  - {id: forecourt, covers: [[0, 0], [25, 0], [25, 16], [0, 16]]}
  - {id: concourse, covers: [[28, 0], [58, 0], [58, 16], [28, 16]]}
forecast: {members: 4}
