# A scenario for arena.yaml: a full house goes home, as its timetable says.
name: Egress
clock: 2027-06-12T22:30:00+02:00
people:
  - {count: 2400, attraction: pit}
  - {count: 1400, attraction: A}
  - {count: 1400, attraction: B}
  - {count: 1400, attraction: C}
  - {count: 1400, attraction: D}
  - {count: 1400, attraction: E}
  - {count: 1400, attraction: F}
  - {count: 1800, attraction: G}
  - {count: 1800, attraction: H}
# For an evacuation, take the marks off these lines. The escalators then stop, and are walked down.
# emergency: true
# gates: {fire-1: open, fire-2: open, fire-3: open, fire-4: open, fire-5: open, fire-6: open}
