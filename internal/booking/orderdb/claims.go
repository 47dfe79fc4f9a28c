package orderdb

import (
	"context"
	"encoding/binary"
	"iter"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/seatgrid/seatgrid/internal/rail"
)

// PassengerRide is a passenger's time on a train.
type PassengerRide struct {
	Passenger        rail.DocumentHash
	Departs, Arrives rail.Instant
}

// PassengerRides is PassengerRide values end to end, which is how they are stored and sent.
type PassengerRides []byte

const passengerRideBytes = hashBytes + 8 + 8

// Append adds a ride, in the way of the built-in append.
func (r PassengerRides) Append(ride PassengerRide) PassengerRides {
	r = append(r, ride.Passenger[:]...)
	r = binary.BigEndian.AppendUint64(r, uint64(ride.Departs))
	return binary.BigEndian.AppendUint64(r, uint64(ride.Arrives))
}

// All yields the rides in order.
func (r PassengerRides) All() iter.Seq[PassengerRide] {
	return func(yield func(PassengerRide) bool) {
		whole := r[:len(r)-len(r)%passengerRideBytes]
		for packed := range slices.Chunk(whole, passengerRideBytes) {
			ride := PassengerRide{
				Passenger: rail.DocumentHash(packed),
				Departs:   rail.Instant(binary.BigEndian.Uint64(packed[hashBytes:])),
				Arrives:   rail.Instant(binary.BigEndian.Uint64(packed[hashBytes+8:])),
			}
			if !yield(ride) {
				return
			}
		}
	}
}

// ClaimID names a PublishedClaim. It is chosen at random, and zero stands for no claim.
type ClaimID int64

// PublishedClaim is the rides that one batch may be about to sell.
type PublishedClaim struct {
	ID    ClaimID
	Rides PassengerRides
}

// claimLife is the age at which a claim counts as abandoned. Removing a claim is safe at any age, because
// its batch then cannot commit.
const claimLife = 30 * time.Second

// PublishClaim shows a claim to the allocators of other sources, until Decide, WithdrawClaim or Fence ends it.
func (s Store) PublishClaim(ctx context.Context, claim PublishedClaim) error {
	_, err := s.db.Pool.Exec(ctx, `INSERT INTO seatgrid.passenger_claims (id, rides) VALUES ($1, $2)`, claim.ID, []byte(claim.Rides))
	return s.db.Wrap(err)
}

// WithdrawClaim ends a claim. A write of its batch that is still under way commits before that, or fails.
func (s Store) WithdrawClaim(ctx context.Context, id ClaimID) error {
	_, err := s.db.Pool.Exec(ctx, `DELETE FROM seatgrid.passenger_claims WHERE id = $1`, id)
	return s.db.Wrap(err)
}

// PublishedClaims returns the source's claims. Any abandoned one is returned for the last time.
func (s Store) PublishedClaims(ctx context.Context) ([]PublishedClaim, error) {
	rows, _ := s.db.Pool.Query(ctx, `
		WITH abandoned AS (DELETE FROM seatgrid.passenger_claims WHERE id = ANY (ARRAY(
			SELECT id FROM seatgrid.passenger_claims WHERE made_at NOT BETWEEN now() - $1::interval AND now() + $1::interval FOR UPDATE SKIP LOCKED)))
		SELECT id, rides FROM seatgrid.passenger_claims`, claimLife)
	claims, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (claim PublishedClaim, err error) {
		err = row.Scan(&claim.ID, (*[]byte)(&claim.Rides))
		return claim, err
	})
	return claims, s.db.Wrap(err)
}
