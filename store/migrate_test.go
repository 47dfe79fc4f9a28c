package store_test

import (
	"testing"

	"github.com/seatgrid/seatgrid/internal/pgtest"
)

func TestSmoke(t *testing.T) { c := pgtest.Cluster(t, 2); pgtest.Open(t, pgtest.URLs(c)) }
