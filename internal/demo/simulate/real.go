package simulate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
	"github.com/seatgrid/seatgrid/internal/source"
)

// ErrRealTickets means that a database has a ticket that no simulation made.
var ErrRealTickets = errors.New("has real tickets")

// CheckOnlyMadeUp returns ErrRealTickets unless every ticket, of any status, is one that Run or Fill
// could have written: it has no fare, and both its document and its name are such as Passenger gives.
func CheckOnlyMadeUp(ctx context.Context, cluster *source.Cluster) error {
	// Alternatives, unlike a bracket expression, also work where the database's encoding is SQL_ASCII.
	oneOf := func(letters []rune) string {
		return "(?:" + strings.Join(strings.Split(string(letters), ""), "|") + ")"
	}
	residentName := "^" + oneOf(surnames) + oneOf(syllable) + "{2}$"
	for _, source := range cluster.Sources {
		var id rail.TicketID
		err := source.Pool.QueryRow(ctx, `
			SELECT id FROM seatgrid.tickets
			WHERE fare_hundredths IS NOT NULL OR NOT (
				id_type = 'resident' AND id_number LIKE '99%' AND name ~ $1 OR
				id_type = 'passport' AND id_number LIKE 'ZZ%' AND name = ANY ($2))
			LIMIT 1`, residentName, foreign).Scan(&id)
		if err == nil {
			return fmt.Errorf("%s %w, such as ticket %d", source.Name, ErrRealTickets, id)
		}
		if !errors.Is(err, pgx.ErrNoRows) {
			return fmt.Errorf("%s: %w", source.Name, err)
		}
	}
	return nil
}
