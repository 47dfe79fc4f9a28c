currency: EUR
consists:
  railcar:
    - {coaches: [1], class: first, seats: 2, row: "A D"}
    - {coaches: [2], class: second, seats: 8, row: "AB CD"}
trains:
  - {match: "*", consist: railcar}
fares:
  - {match: "*", base: {first: 20, second: 12.5}}
labels:
  seat: "coach {coach}, seat {row}{letter}"
