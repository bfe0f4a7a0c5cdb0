# The venue of `crowdward demo`: the square between a station and an arena. Metres; x runs right and y up.
# Each train's passengers make for the tunnel on their side, which is too narrow for all of them at once.
id: arena
name: Arena Square
walkable: >-
  POLYGON ((12 0, 30 0, 30 6, 32 6, 32 0, 40 0, 40 6, 42 6, 42 0, 60 0, 72 12, 72 28, 64 32, 64 37, 68 39, 68 43,
  58 43, 58 39, 62.4 37, 62.4 32, 54 33, 46 34, 26 34, 18 33, 9.6 32, 9.6 37, 14 39, 14 43, 4 43, 4 39, 8 37, 8 32, 0 28,
  0 12, 12 0))
obstacles:
  - [[28, 11], [31, 11], [31, 14], [28, 14]]    # kiosks
  - [[41, 11], [44, 11], [44, 14], [41, 14]]
exits:
  - {id: west-stand, area: [[4, 41.5], [14, 41.5], [14, 43], [4, 43]]}
  - {id: main-stairs, area: [[26, 34], [32, 24], [40, 24], [46, 34]]}
  - {id: east-stand, area: [[58, 41.5], [68, 41.5], [68, 43], [58, 43]]}
entrances:
  - {id: west-platform, area: [[12, 0], [30, 0], [30, 1.5], [12, 1.5]]}
  - {id: street, area: [[32, 0], [40, 0], [40, 1.5], [32, 1.5]]}
  - {id: east-platform, area: [[42, 0], [60, 0], [60, 1.5], [42, 1.5]]}
zones:
  - id: West tunnel
    area: [[0, 25], [18, 25], [18, 33], [9.6, 32], [9.6, 37], [8, 37], [8, 32], [0, 28]]
    critical: 3.5                               # under the usual 4: there is no stepping aside in a tunnel
  - id: East tunnel
    area: [[72, 25], [54, 25], [54, 33], [62.4, 32], [62.4, 37], [64, 37], [64, 32], [72, 28]]
    critical: 3.5
  - {id: Stairs, area: [[22, 33.5], [29.5, 21], [42.5, 21], [50, 33.5], [46, 34], [40, 24], [32, 24], [26, 34]]}
  - {id: West station, area: [[12, 0], [30, 0], [30, 12], [0, 12]]}
  - {id: East station, area: [[60, 0], [42, 0], [42, 12], [72, 12]]}
gates:
  - {id: west-turnstiles, line: [[8, 4], [30, 4]], inside: [20, 8], passes: in, escape_route: false, automatic: true}
  - {id: east-turnstiles, line: [[42, 4], [64, 4]], inside: [52, 8], passes: in, escape_route: false, automatic: true}
signs:
  - {id: west-sign, area: [[4, 13], [24, 13], [18, 25], [4, 25]], routes: [main-stairs]}
  - {id: east-sign, area: [[68, 13], [48, 13], [54, 25], [68, 25]], routes: [main-stairs]}
cameras:
  - {id: west, covers: [[0, 0], [31, 0], [31, 14], [36, 14], [36, 43], [0, 43]]}
  - {id: east, covers: [[72, 0], [41, 0], [41, 14], [36, 14], [36, 43], [72, 43]]}
  - id: street                                  # the demo gives it a `source`: video that it renders
    covers: [[31, 0], [41, 0], [41, 14], [31, 14]]
    calibration:
      - {pixel: [40, 460], floor: [31, 0]}
      - {pixel: [600, 460], floor: [41, 0]}
      - {pixel: [510, 80], floor: [41, 14]}
      - {pixel: [130, 80], floor: [31, 14]}
crowd: {queue_density: 6.5}                     # an eager crowd, which pushes
forecast: {horizon: 60}
