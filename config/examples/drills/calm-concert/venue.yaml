# A hall whose floor is sold out. The controller has a gate and a sign, and should leave both alone.
id: calm-concert
walkable: [[0, 0], [30, 0], [30, 10], [0, 10]]
exits:
  - {id: foyer, area: [[0, 0], [1, 0], [1, 4], [0, 4]]}
attractions:
  - {id: stage, area: [[17, 0], [30, 0], [30, 10], [17, 10]]}
  - {id: bar, area: [[7, 8], [13, 8], [13, 10], [7, 10]], dwell: 40}
entrances:
  - {id: doors, area: [[0, 6], [1, 6], [1, 10], [0, 10]]}
zones:
  - {id: floor, area: [[14, 0], [30, 0], [30, 10], [14, 10]], kind: standing}
gates:
  - {id: doors, line: [[3, 0], [3, 10]], escape_route: false, automatic: true}
signs:
  - {id: hall, area: [[4, 0], [6, 0], [6, 10], [4, 10]], routes: [stage, bar]}
cameras:                                        # nobody sees the corner behind the sound desk
  - {id: rear, covers: [[0, 0], [10, 0], [10, 3], [15, 3], [15, 10], [0, 10]]}
  - {id: front, covers: [[14, 0], [30, 0], [30, 10], [14, 10]]}
forecast: {members: 4}
