currency: CNY
consists:
  day:
    - {coaches: [1], class: business, seats: 2, row: "A F"}
    - {coaches: [2-3], class: second, seats: 10, row: "ABC DF"}
  night:
    - {coaches: [1], class: hard_sleeper, seats: 12, berths: [lower, middle, upper]}
trains:
  - {match: "G101", consist: day, source: 1}
  - {match: "Z*", consist: night, source: 1}
  - {match: "*", consist: day, source: 2}
cities:
  河口: [A, B]
fares:
  - match: "*"
    per_km: {business: 1.5, second: 0.45, hard_sleeper: 0.25}
    round_to: 0.5
    table:
      - {from: A, to: C, prices: {business: 330, second: 99.5}}
quotas:
  - match: "G101"
    blocks:
      - {class: second, seats: 3, as_far_as: terminus}
