# A scenario for square.yaml: two full trains come in while the square is already busy.
name: Two trains
people:
  - {count: 300, area: [[20, 15], [52, 15], [52, 22], [20, 22]]}
arrivals:
  - {entrance: street, rate: 1.5, over: 120, to: main-stairs}
timetable:
  - {id: west-train, at: 10, over: 60, entrance: west-platform, people: 400, to: west-stand}
  - {id: east-train, at: 60, over: 60, entrance: east-platform, people: 400, to: east-stand}
