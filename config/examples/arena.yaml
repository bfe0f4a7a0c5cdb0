# An arena with 12,000 seats and a standing floor for 2,400. Metres; x runs east and y north, from the middle of the front.
#
# People queue on the forecourt, pass the turnstiles into a U-shaped concourse, and go on to a stand, or down a ramp to the
# standing floor. The two upper concourses lie to the sides of the plan, at the top of their stairs. The stands take people off the
# plan, so their seats are drawn as obstacles.
id: arena
name: Arena
walkable: >-
  POLYGON ((-60 -32, 60 -32, 60 22, 72 22, 72 18, 80 18, 80 38, 84 38, 84 43, 80 43, 80 62, 78 62, 78 78, 75 78, 75 62, 72 62,
  72 27, 60 27, 60 81, 58 81, 58 88, 53 88, 53 81, -53 81, -53 88, -58 88, -58 81, -60 81, -60 27, -72 27, -72 62, -75 62, -75 78,
  -78 78, -78 62, -80 62, -80 43, -84 43, -84 38, -80 38, -80 18, -72 18, -72 22, -60 22, -60 -32))
obstacles:
  # The front wall, between the doors and the turnstiles
  - [[-60, 0], [-50, 0], [-50, 0.5], [-60, 0.5]]
  - [[-42, 0], [-26, 0], [-26, 0.5], [-42, 0.5]]
  - [[-18, 0], [-5, 0], [-5, 0.5], [-18, 0.5]]
  - [[18, 0], [5, 0], [5, 0.5], [18, 0.5]]
  - [[42, 0], [26, 0], [26, 0.5], [42, 0.5]]
  - [[60, 0], [50, 0], [50, 0.5], [60, 0.5]]
  # The barriers that make two lanes of each queue
  - [[-26.1, -18], [-26, -18], [-26, 0], [-26.1, 0]]
  - [[-22.05, -18], [-21.95, -18], [-21.95, -2], [-22.05, -2]]
  - [[-18, -18], [-17.9, -18], [-17.9, 0], [-18, 0]]
  - [[18, -18], [17.9, -18], [17.9, 0], [18, 0]]
  - [[22.05, -18], [21.95, -18], [21.95, -2], [22.05, -2]]
  - [[26.1, -18], [26, -18], [26, 0], [26.1, 0]]
  # The seats: between the ramps, south-west, south-east, and north with the stage
  - [[-12, 11], [12, 11], [12, 30], [-12, 30]]
  - >-
    POLYGON ((-51 11, -36 11, -36 16, -32 16, -32 11, -17 11, -17 30, -25 30, -25 55, -51 55, -51 44, -46 44, -46 40, -51 40,
    -51 11))
  - POLYGON ((51 11, 36 11, 36 16, 32 16, 32 11, 17 11, 17 30, 25 30, 25 55, 51 55, 51 44, 46 44, 46 40, 51 40, 51 11))
  - >-
    POLYGON ((-51 59, -25 59, -25 64, 25 64, 25 59, 51 59, 51 70, 46 70, 46 74, 51 74, 51 81, -51 81, -51 74, -46 74, -46 70,
    -51 70, -51 59))

stairs:
  - {id: west-stairs, area: [[-72, 22], [-60, 22], [-60, 26], [-72, 26]], top: [-72, 24]}
  - {id: east-stairs, area: [[72, 22], [60, 22], [60, 26], [72, 26]], top: [72, 24]}
  - {id: west-escalator, area: [[-72, 26], [-60, 26], [-60, 27], [-72, 27]], top: [-72, 26.5], kind: escalator, runs: up}
  - {id: east-escalator, area: [[72, 26], [60, 26], [60, 27], [72, 27]], top: [72, 26.5], kind: escalator, runs: up}
  - {id: west-fire-stairs, area: [[-78, 63], [-75, 63], [-75, 75], [-78, 75]], top: [-76.5, 63]}
  - {id: east-fire-stairs, area: [[78, 63], [75, 63], [75, 75], [78, 75]], top: [76.5, 63]}
  - {id: west-ramp, area: [[-17, 13], [-12, 13], [-12, 28], [-17, 28]], top: [-14.5, 13], kind: ramp}
  - {id: east-ramp, area: [[17, 13], [12, 13], [12, 28], [17, 28]], top: [14.5, 13], kind: ramp}

exits:
  - {id: station, area: [[-12, -32], [12, -32], [12, -31], [-12, -31]]}
  - {id: west-street, area: [[-60, -26], [-59, -26], [-59, -12], [-60, -12]]}
  - {id: east-street, area: [[60, -26], [59, -26], [59, -12], [60, -12]]}
  - {id: west-yard, area: [[-58, 87], [-53, 87], [-53, 88], [-58, 88]], emergency_only: true}
  - {id: east-yard, area: [[58, 87], [53, 87], [53, 88], [58, 88]], emergency_only: true}
  - {id: west-lane, area: [[-78, 77], [-75, 77], [-75, 78], [-78, 78]], emergency_only: true}
  - {id: east-lane, area: [[78, 77], [75, 77], [75, 78], [78, 78]], emergency_only: true}
attractions:
  - {id: pit, area: [[-25, 42], [25, 42], [25, 64], [-25, 64]]}
  - {id: A, area: [[-51, 70], [-46, 70], [-46, 74], [-51, 74]], holds: 1400}
  - {id: B, area: [[-51, 40], [-46, 40], [-46, 44], [-51, 44]], holds: 1400}
  - {id: C, area: [[-36, 11], [-32, 11], [-32, 16], [-36, 16]], holds: 1400}
  - {id: D, area: [[36, 11], [32, 11], [32, 16], [36, 16]], holds: 1400}
  - {id: E, area: [[51, 40], [46, 40], [46, 44], [51, 44]], holds: 1400}
  - {id: F, area: [[51, 70], [46, 70], [46, 74], [51, 74]], holds: 1400}
  - {id: G, area: [[-84, 38], [-80, 38], [-80, 43], [-84, 43]], holds: 1800}
  - {id: H, area: [[84, 38], [80, 38], [80, 43], [84, 43]], holds: 1800}
entrances:
  - {id: trains, area: [[-12, -31], [12, -31], [12, -29], [-12, -29]]}
  - {id: car-park, area: [[-59, -26], [-57, -26], [-57, -12], [-59, -12]]}
  - {id: town, area: [[59, -26], [57, -26], [57, -12], [59, -12]]}

zones:
  - {id: West queue, area: [[-29, -22], [-15, -22], [-15, 0], [-29, 0]], kind: standing}
  - {id: East queue, area: [[29, -22], [15, -22], [15, 0], [29, 0]], kind: standing}
  - {id: Foyer, area: [[-60, 0.5], [60, 0.5], [60, 11], [-60, 11]]}
  - {id: West stairs, area: [[-80, 18], [-51, 18], [-51, 32], [-80, 32]]}
  - {id: East stairs, area: [[80, 18], [51, 18], [51, 32], [80, 32]]}
  - {id: Ramps, area: [[-17, 11], [17, 11], [17, 30], [-17, 30]]}
  - {id: Standing floor, area: [[-25, 30], [25, 30], [25, 64], [-25, 64]], kind: standing}

gates:
  # Twelve turnstiles to a bank, each passing 660 people an hour
  - {id: west-turnstiles, line: [[-26, 0.25], [-18, 0.25]], inside: [-22, 5], passes: in, max_rate: 2.2, escape_route: false, automatic: true}
  - {id: east-turnstiles, line: [[26, 0.25], [18, 0.25]], inside: [22, 5], passes: in, max_rate: 2.2, escape_route: false, automatic: true}
  - {id: west-doors, line: [[-50, 0.25], [-42, 0.25]], inside: [-46, 5], passes: out, can_meter: false}
  - {id: main-doors, line: [[-5, 0.25], [5, 0.25]], inside: [0, 5], passes: out, can_meter: false}
  - {id: east-doors, line: [[50, 0.25], [42, 0.25]], inside: [46, 5], passes: out, can_meter: false}
  # Fire doors: from the standing floor, at the ends of the concourse, and upstairs
  - {id: fire-1, line: [[-27, 55], [-27, 59]], normal: closed, can_meter: false}
  - {id: fire-2, line: [[27, 55], [27, 59]], normal: closed, can_meter: false}
  - {id: fire-3, line: [[-58, 81.2], [-53, 81.2]], normal: closed, can_meter: false}
  - {id: fire-4, line: [[58, 81.2], [53, 81.2]], normal: closed, can_meter: false}
  - {id: fire-5, line: [[-78, 62.2], [-75, 62.2]], normal: closed, can_meter: false}
  - {id: fire-6, line: [[78, 62.2], [75, 62.2]], normal: closed, can_meter: false}
signs:
  - {id: forecourt, area: [[-12, -28], [12, -28], [12, -23], [-12, -23]], routes: [west-turnstiles, east-turnstiles, station]}
  - {id: west-foyer, area: [[-60, 11], [-51, 11], [-51, 17], [-60, 17]], routes: [west-doors, main-doors, west-street]}
  - {id: east-foyer, area: [[60, 11], [51, 11], [51, 17], [60, 17]], routes: [east-doors, main-doors, east-street]}
  - {id: west-side, area: [[-60, 52], [-51, 52], [-51, 62], [-60, 62]], routes: [west-yard]}
  - {id: east-side, area: [[60, 52], [51, 52], [51, 62], [60, 62]], routes: [east-yard]}

# They push detections. Nobody watches the ends of the forecourt, the far halves of the concourses, or the fire routes.
cameras:
  - {id: west-queue, covers: [[-30, -24], [-14, -24], [-14, 0.5], [-30, 0.5]]}
  - {id: east-queue, covers: [[30, -24], [14, -24], [14, 0.5], [30, 0.5]]}
  - {id: forecourt, covers: [[-15, -32], [15, -32], [15, 0.5], [-15, 0.5]]}
  - {id: west-foyer, covers: [[-60, -3], [-19, -3], [-19, 19], [-60, 19]]}
  - {id: main-foyer, covers: [[-20, 0], [20, 0], [20, 30], [-20, 30]]}
  - {id: east-foyer, covers: [[60, -3], [19, -3], [19, 19], [60, 19]]}
  - {id: west-stairs, covers: [[-80, 18], [-51, 18], [-51, 33], [-80, 33]]}
  - {id: east-stairs, covers: [[80, 18], [51, 18], [51, 33], [80, 33]]}
  - {id: west-floor, covers: [[-25, 29], [1, 29], [1, 64], [-25, 64]]}
  - {id: east-floor, covers: [[25, 29], [-1, 29], [-1, 64], [25, 64]]}

timetable:
  - {id: early-east, at: 2027-06-12T18:45:00+02:00, over: 1200, entrance: town, people: 1200, to: pit}
  - {id: early-west, at: 2027-06-12T18:45:00+02:00, over: 900, entrance: car-park, people: 1200, to: pit}
  - {id: cars, at: 2027-06-12T19:00:00+02:00, over: 2700, entrance: car-park, people: 3400, to: [G, H]}
  - {id: on-foot, at: 2027-06-12T19:05:00+02:00, over: 2400, entrance: town, people: 4400, to: &lower [A, B, C, D, E, F]}
  - {id: train-1, at: 2027-06-12T19:10:00+02:00, over: 300, entrance: trains, people: 900, to: *lower}
  - {id: train-2, at: 2027-06-12T19:20:00+02:00, over: 300, entrance: trains, people: 900, to: *lower}
  - {id: train-3, at: 2027-06-12T19:30:00+02:00, over: 300, entrance: trains, people: 900, to: *lower}
  - {id: train-4, at: 2027-06-12T19:40:00+02:00, over: 300, entrance: trains, people: 900, to: *lower}
  - {id: end-pit, at: &end 2027-06-12T22:30:00+02:00, over: 360, leave: pit, to: &home [station, station, west-street, east-street]}
  - {id: end-A, at: *end, over: 600, leave: A, to: *home}
  - {id: end-B, at: *end, over: 600, leave: B, to: *home}
  - {id: end-C, at: *end, over: 600, leave: C, to: *home}
  - {id: end-D, at: *end, over: 600, leave: D, to: *home}
  - {id: end-E, at: *end, over: 600, leave: E, to: *home}
  - {id: end-F, at: *end, over: 600, leave: F, to: *home}
  - {id: end-G, at: *end, over: 600, leave: G, to: *home}
  - {id: end-H, at: *end, over: 600, leave: H, to: *home}
