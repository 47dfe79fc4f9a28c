distance_unit: km
currency: CNY
consists:
  n:
    - {coaches: [1], class: hard_seat, seats: 118}
trains:
  - {match: "*", consist: n}
fares:
  - match: "*"
    per_km: {hard_seat: 0.16}
    bands:
      - {from_km: 100, per_km: {hard_seat: 0.11}}
      - {from_km: 1000, percent: 57.81}
    round_to: 1
