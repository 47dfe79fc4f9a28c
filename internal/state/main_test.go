package state_test

import (
	"testing"

	"github.com/seatgrid/seatgrid/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }
