package rail

import (
	"fmt"
	"math"
	"strconv"
)

// Money is an amount in hundredths of the plan's currency.
type Money int64

// Append writes a number such as 553.00.
func (m Money) Append(b []byte) []byte {
	if m < 0 {
		b, m = append(b, '-'), -m
	}
	return append(strconv.AppendInt(b, int64(m/100), 10), '.', '0'+byte(m/10%10), '0'+byte(m%10))
}

func (m Money) String() string { return string(m.Append(nil)) }

// MarshalJSON writes what Append does.
func (m Money) MarshalJSON() ([]byte, error) { return m.Append(nil), nil }

// UnmarshalJSON reads what MarshalJSON writes.
func (m *Money) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	amount, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return fmt.Errorf("%q is not an amount of money", Clip(string(text)))
	}
	*m = Money(math.Round(amount * 100))
	return nil
}
