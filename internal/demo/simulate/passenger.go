package simulate

import (
	"fmt"
	"time"

	"github.com/seatgrid/seatgrid/internal/rail"
)

var (
	surnames = []rune("王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗高")
	syllable = []rune("伟芳娜敏静丽强磊军洋勇艳杰涛明超兰霞平刚文华玉")
	foreign  = []string{"Alex Example", "Kim Example", "Robin Sample", "Sam Sample", "Noor Specimen"}
	earliest = time.Date(1955, 1, 1, 0, 0, 0, 0, time.UTC)
)

// Passenger returns the nth made-up passenger and their name. Each n from 0 has a document of its
// own. Resident IDs have a valid check digit, and a region code that no province uses.
func Passenger(n int) (rail.Document, string) {
	if n%20 == 19 {
		return rail.Document{Type: "passport", Number: fmt.Sprintf("ZZ%07d", n/20)}, foreign[n/20%len(foreign)]
	}
	const birthdays, serials = 19_997, 1000
	// 7919 is prime to the number of birthdays, so it scatters neighbouring n without repeating a day.
	born := earliest.AddDate(0, 0, n%birthdays*7919%birthdays)
	digits := fmt.Sprintf("99%04d%s%03d", 101+n/birthdays/serials, born.Format("20060102"), n/birthdays%serials)
	name := []rune{surnames[n/3%len(surnames)], syllable[n%len(syllable)], syllable[n/61%len(syllable)]}
	return rail.Document{Type: rail.Resident, Number: digits + string(rail.ResidentCheckDigit(digits))}, string(name)
}
