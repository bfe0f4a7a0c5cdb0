# Two streets, joined by a narrow alley and by a wider back street that is the longer way.
id: alley
walkable: >-
  POLYGON ((0 0, 22 0, 22 4, 38 4, 38 0, 60 0, 60 10, 45 10, 45 18, 15 18, 15 10, 0 10, 0 0),
  (20 10, 20 13, 40 13, 40 10, 38 10, 38 6, 22 6, 22 10, 20 10))
exits:
  - {id: west, area: [[0, 0], [1, 0], [1, 10], [0, 10]]}
  - {id: east, area: [[59, 0], [60, 0], [60, 10], [59, 10]]}
entrances:
  - {id: metro, area: [[2, 1], [3.5, 1], [3.5, 9], [2, 9]]}
  - {id: clubs, area: [[56.5, 1], [58, 1], [58, 9], [56.5, 9]]}
zones:
  - {id: alley, area: [[17, 0], [43, 0], [43, 10], [17, 10]]}
gates:
  - {id: back-street, line: [[30, 13], [30, 18]], normal: closed, can_meter: false}
signs:
  - {id: west-sign, area: [[8, 0], [11, 0], [11, 10], [8, 10]], routes: [back-street]}
  - {id: east-sign, area: [[49, 0], [52, 0], [52, 10], [49, 10]], routes: [back-street]}
cameras:                                        # nobody sees the middle of the back street
  - {id: west, covers: [[0, 0], [30, 0], [30, 10], [26, 10], [26, 18], [0, 18]]}
  - {id: east, covers: [[60, 0], [30, 0], [30, 10], [34, 10], [34, 18], [60, 18]]}
forecast: {members: 4}
