# A scenario for arena.yaml: its timetable brings 13,800 people, from the opening of the doors to the start of the show.
name: Ingress
clock: 2027-06-12T18:45:00+02:00
duration: 4200
