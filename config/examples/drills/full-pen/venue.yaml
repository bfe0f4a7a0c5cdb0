# A street crowd presses on slow turnstiles. Gate C would let it in at once, but into a fenced pen that empties no
# faster than the turnstiles fill it.
id: full-pen
walkable: >-
  POLYGON ((0 0, 34 0, 34 2, 42 2, 42 4.5, 45 4.5, 45 5.7, 42 5.7, 42 9, 34 9, 34 12, 24.4 12, 24.4 17, 21 17, 21 12, 0 12, 0 0))
obstacles:
  - [[34, 5], [34.4, 5], [34.4, 6], [34, 6]]
exits:
  - {id: terrace, area: [[44, 4.5], [45, 4.5], [45, 5.7], [44, 5.7]]}
  - {id: north-stand, area: [[21, 16], [24.4, 16], [24.4, 17], [21, 17]]}
entrances:
  - {id: road, area: [[0, 1], [1.5, 1], [1.5, 11], [0, 11]]}
zones:
  - {id: street, area: [[18, 0], [35.5, 0], [35.5, 17], [18, 17]], kind: standing}
  - {id: pen, area: [[35.5, 2], [45, 2], [45, 9], [35.5, 9]]}
gates:
  - {id: turnstiles, line: [[34.2, 2], [34.2, 5]], max_rate: 1.4, can_meter: false}
  - {id: gate-c, line: [[34.2, 6], [34.2, 9]], normal: closed, can_meter: false, escape_route: false, automatic: true}
signs:
  - {id: road, area: [[12, 0], [16, 0], [16, 12], [12, 12]], routes: [north-stand]}
cameras:                                        # nobody sees the road from 6 to 9 m
  - {id: road, covers: [[0, 0], [6, 0], [6, 12], [0, 12]]}
  - {id: ground, covers: [[9, 0], [45, 0], [45, 17], [9, 17]]}
forecast: {members: 4}
