package store_test

import (
	"testing"

	"github.com/seatgrid/seatgrid/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }
